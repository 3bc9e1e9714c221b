#!/usr/bin/env bats
# klog's transactional client, with a proxy before the server that loses a request or its answer.
# shellcheck disable=SC2034 # lost_commits.bash reads the variables.

load support
load cluster
load server
load lost_commits

PRODUCE=0 INIT_PRODUCER_ID=22 ADD_PARTITIONS=24

teardown() {
  leave_test
}

start_proxied_server() {
  PROXY_PORT=$(free_ports 1)
  start_server data --advertise "kafka://127.0.0.1:$PROXY_PORT"
  DIRECT_URL=$KAFKA_URL
}

@test "the outcome of a commit without an answer is found out" {
  start_proxied_server
  check_lost_commits t
  has_sent "$PRODUCE" 12
  run ! grep "^$ADD_PARTITIONS " requests
}

@test "the outcome of a commit without an answer is found out in the older protocol" {
  start_proxied_server
  check_lost_commits t --old-protocol
  has_sent "$PRODUCE" 11
  has_sent "$ADD_PARTITIONS" 3
  has_sent "$END_TXN" 4
}

@test "a commit whose marker has been deleted is in doubt, and a later marker is not taken for it" {
  start_proxied_server
  append_until_lost t reply
  take_over t
  klog-topic trim data/t --before 2
  resume_append
  assert_status 1
  assert_contains "$stderr" 'no answer to the commit'
}

@test "a commit is in doubt if the server stays away" {
  start_proxied_server
  start_lossy_proxy --lose reply "$END_TXN"
  echo ours >input
  run -1 klog-append "$PROXY_URL/t" input --atomic --retry-for 1s -X request.timeout.ms=2s
  assert_contains "$output" 'no answer to the commit'
  assert_equal "$(klog-read data/t)" ours
}

@test "a batch of a transaction that is sent again is stored once" {
  start_proxied_server
  for protocol in '' --old-protocol; do
    start_lossy_proxy --lose reply "$PRODUCE" $protocol
    touch resume
    seq 3000 | klog-append "$PROXY_URL/t$protocol" --atomic --partitions 3 --batch-size 1K
    assert_equal "$(klog-read "data/t$protocol" | sort -n)" "$(seq 3000)"
    [[ -e lost ]]
  done
}

@test "in the older protocol, a new epoch shuts a delayed commit out of the next transaction" {
  start_proxied_server
  seq 3 | klog-append data/in
  start_lossy_proxy --lose request "$END_TXN" --old-protocol
  touch resume
  background klog-group run "$PROXY_URL/in" g -f --output "$PROXY_URL/out" -- cat
  has_output() { [[ $(klog-read data/out 2>/dev/null) == "$(seq "$1")" ]]; }
  wait_until has_output 3
  echo 4 | klog-append data/in
  wait_until has_output 4
  assert_equal "$(grep -E "^($END_TXN|$INIT_PRODUCER_ID) " requests | cut -d ' ' -f 1 | uniq | head -n 4 | xargs)" \
    "$INIT_PRODUCER_ID $END_TXN $INIT_PRODUCER_ID $END_TXN"
}

@test "a writer asks for a shorter timeout where the server allows less" {
  start_server data -c transaction.max.timeout.ms=40000
  seq 3 | klog-append "$ZMQ_URL/t" --atomic
  assert_equal "$(klog-read data/t)" "$(seq 3)"
}

@test "a transaction that an operator aborts fails its writer" {
  start_proxied_server
  append_until_lost t request
  klog-topic transactions "$ZMQ_URL" --abort "$(<lost)"
  resume_append
  assert_status 4
  assert_equal "$(klog-read data/t)" ''
}
