#!/usr/bin/env bats
# A setting that protects records has its effect, or stops the program.

load support
load server
load cluster
load topics

# syncs LOG: how many the server with that log has made.
syncs() {
  curl --silent --noproxy '*' "$(grep -o 'http://.*/metrics' "$1")" |
    awk '$1 == "klog_sync_duration_seconds_count" { print $2 }'
}

@test "klog-append stores nothing in a topic that inherits an earlier deletion than -c asks for" {
  start_server
  klog-append data/t <<<first
  echo k:v >file
  local target setting
  for setting in retention.ms=-1 retention.ms=30d cleanup.policy=compact retention.keep.unread=g; do
    for target in data/t "$KAFKA_URL/t"; do
      assert_refused 4 "klog-topic alter with -c $setting" klog-append "$target" -c "$setting" -K : file
    done
    assert_refused 4 'sooner than -c asks' klog-append data/t -c "$setting" -K : --source s file
  done
  assert_read first data/t

  run -0 klog-append data/t -c retention.ms=1d <<<shorter
  assert_contains "$output" 'stays as it is'
  klog-topic alter data --defaults -c retention.ms=90d
  klog-append data/t -c retention.ms=30d --source s file
  assert_read 'first shorter k:v' data/t
}

@test "a server's reply to acks=1 waits for a sync as flush.messages and flush.ms ask" {
  klog-topic create data/messages -c flush.messages=2
  klog-topic create data/ms -c flush.ms=0
  start_server data --metrics 127.0.0.1:0
  wait_until grep -q /metrics "$BATS_TEST_TMPDIR/server.log"
  local number before
  for number in {1..8}; do klog-append "$KAFKA_URL/messages" --acks 1 <<<"$number"; done
  before=$(syncs "$BATS_TEST_TMPDIR/server.log")
  ((before >= 4))
  for number in {1..8}; do klog-append "$ZMQ_URL/ms" --acks 1 --print-offsets <<<"$number"; done >offsets
  (($(syncs "$BATS_TEST_TMPDIR/server.log") >= before + 8))
  assert_equal "$(cut -f2 offsets)" "$(seq 0 7)"
}

@test "delete.topic.enable=false keeps clients from deleting topics" {
  klog-append data/t <<<a
  echo delete.topic.enable=false >server.properties
  start_server data --config server.properties
  assert_refused 1 delete.topic.enable=false klog-topic delete "$KAFKA_URL/t"
  assert_read a data/t
}

@test "log.cleaner.enable=false stops a server that might compact" {
  echo log.cleaner.enable=false >server.properties
  assert_refused 2 '--maintain never' klog-serve data --listen kafka://127.0.0.1:0 --config server.properties
  start_server data --config server.properties --maintain never
}

@test "a cluster's leader obeys flush.messages too, with flush.on.ack=false" {
  start_zookeeper
  # shellcheck disable=SC2034
  NODE_OPTIONS=(--metrics 127.0.0.1:0)
  start_nodes 1
  klog-topic create "$URL/t" -c flush.on.ack=false -c flush.messages=1
  local acks
  for acks in 1 all 1 all 1 all; do klog-append "$URL/t" --acks "$acks" <<<"$acks"; done
  (($(syncs serve-1.log) >= 6))
  assert_read '1 all 1 all 1 all' "$URL/t"
}
