#!/usr/bin/env bats
# The transaction coordinator of klog-serve, alone and in a cluster.

load support
load server
load cluster
load topics

# reads TARGET TEXT
reads() {
  [[ $(klog-read "$1" 2>/dev/null | xargs) == "$2" ]]
}

# group_has URL "ERROR OFFSET"
group_has() {
  [[ $(wire coordinators offset "$1") == "$2" ]]
}

# metric SERIES VALUE
metric() {
  curl --silent --fail --noproxy '*' "$(grep -o 'http://.*/metrics' "$BATS_TEST_TMPDIR/server.ready")" |
    grep -xF "klog_$1 $2" >/dev/null
}

@test "kcat writes in a transaction, whose states klog-dump and the metrics show" {
  start_server data --metrics 127.0.0.1:0
  klog-topic create data/t
  seq 3 | kcat -b "$BROKER" -P -t t -X transactional.id=job
  wait_until reads data/t '1 2 3'
  wait_until metric open_transactions 0
  metric 'transactions_total{outcome="commit"}' 1
  klog-dump data/__transaction_state --records --json | jq -c '.decoded // empty' >states
  assert_equal "$(jq -r .state states | xargs)" 'Empty Ongoing PrepareCommit CompleteCommit'
  assert_equal "$(jq -c 'select(.state == "Ongoing") | [.type, .transactional_id, .partitions]' states)" \
    '["transaction","job",[{"topic":"t","partition":0}]]'
  assert_refused 1 'holds the decisions' klog-topic delete "$ZMQ_URL/__transaction_state"
}

@test "in the older protocol, a server refuses what was not added, and drops a delayed commit" {
  klog-topic create data/t
  start_server
  assert_equal "$(wire coordinators older_protocol "$KAFKA_URL")" passed
  klog-append data/t <<<plain
  assert_equal "$(klog-read data/t | xargs)" 'first plain'
}

@test "a server lists and describes transactions" {
  klog-topic create data/t
  start_server
  assert_equal "$(wire coordinators lists "$KAFKA_URL")" passed
}

@test "a transaction outlasts a kill of its server, and a local writer's transaction beside it" {
  klog-topic create data/t
  start_server
  read -ra producer < <(wire coordinators begin "$KAFKA_URL" served)
  klog-append data/t --atomic <<<local
  stop_server KILL
  start_server
  group_has "$KAFKA_URL" '88 -1'
  reads "$ZMQ_URL/t" ''
  assert_equal "$(wire coordinators commit "$KAFKA_URL" "${producer[@]}")" 0
  wait_until reads "$ZMQ_URL/t" 'served local'
  wait_until group_has "$KAFKA_URL" '0 1'
  klog-check data
}

@test "a server's settings bound the timeout, expire ids, and have an orphan aborted" {
  klog-topic create data/t
  start_server data -c transaction.max.timeout.ms=10m
  assert_equal "$(wire coordinators init "$KAFKA_URL" 600001)" 50
  wire coordinators begin "$KAFKA_URL" orphan
  stop_server
  klog-topic delete data/__transaction_state
  klog-append data/t <<<plain

  start_server data --metrics 127.0.0.1:0 -c transaction.orphan.check.interval.ms=50 -c transactional.id.expiration.ms=1
  wait_until reads "$ZMQ_URL/t" plain
  wait_until group_has "$KAFKA_URL" '0 -1'
  wait_until metric orphaned_transactions_total 2
  assert_equal "$(wire coordinators init "$KAFKA_URL" 1000)" 0
  has_expired() { klog-dump data/__transaction_state --records | grep transaction_deleted; }
  wait_until has_expired
}

@test "the next coordinator commits a transaction, and aborts another that nobody asks about" {
  # shellcheck disable=SC2034 # cluster.bash reads it.
  NODE_OPTIONS=(--metrics 127.0.0.1:0)
  start_cluster
  local first second leader producer
  first=$(wire coordinators coordinator "$(kafka_url_of 1)")
  leader=$(other_than "$first")
  create_on "$leader,$first,$(other_than "$first" "$leader")"
  read -ra producer < <(wire coordinators begin "$(kafka_url_of "$leader")" kept)
  await_health
  await_lifelines 1 2 3
  kill_nodes "$first"
  assert_equal "$(wire coordinators commit "$(kafka_url_of "$leader")" "${producer[@]}")" 0
  wait_until reads "$URL/t" kept
  wait_until group_has "$(kafka_url_of "$leader")" '0 1'

  # Its timeout may pass before or after the kill, and no request for it follows.
  start_nodes "$first"
  await_health
  wire open_transaction "$(kafka_url_of "$leader")" job t:0 --timeout=5000
  second=$(wire coordinators coordinator "$(kafka_url_of "$leader")")
  kill_nodes "$second"
  klog-append "$URL/t" <<<plain
  wait_until reads "$URL/t" 'kept plain'
}
