#!/usr/bin/env bats
# klog-topic transactions.

load support
load server

setup() {
  enter_test
  start_server
  klog-topic create data/t --partitions 2
  klog-topic create data/u
}

# listed TARGET [OPTION...]
listed() {
  klog-topic transactions "$@" --json | jq -r '[.id, .state, .topic, .partition, .first_offset, .held_back] | join(" ")'
}

@test "it lists each open transaction with what it holds back, the oldest first" {
  run -0 klog-topic transactions "$ZMQ_URL" --json
  assert_equal "$output" ''
  echo before | klog-append data/t-1
  wire open_transaction "$KAFKA_URL" older t:1 u:0
  wire open_transaction "$KAFKA_URL" younger t:1
  seq 3 | klog-append data/t-1
  for place in "$ZMQ_URL" "$KAFKA_URL" data; do
    run -0 listed "$place"
    assert_output 'older ongoing t 1 1 5' 'older ongoing u 0 0 1' 'younger ongoing t 1 2 4'
    assert_equal "$(listed "$place/u")" 'older ongoing u 0 0 1'
    assert_equal "$(listed "$place" --topics 'u.*')" 'older ongoing u 0 0 1'
    klog-topic transactions "$place/u" --json | jq -e '.age >= 0 and .age < 600000 and .producer_id >= 0'
  done
  run -0 klog-topic transactions "$ZMQ_URL/u"
  assert_matches "$output" $'^ID +PROCESS +STATE +AGE +TOPIC +PARTITION +FIRST-OFFSET +HELD-BACK\nolder +- +ongoing '
}

@test "--abort ends a transaction in all its partitions, and no other" {
  wire open_transaction "$KAFKA_URL" doomed t:0 u:0
  wire open_transaction "$KAFKA_URL" spared t:1
  echo behind | klog-append data/u
  run -0 klog-topic transactions "$ZMQ_URL/t" --abort doomed -v
  assert_contains "$output" aborted
  assert_equal "$(klog-read "$ZMQ_URL/u")" behind
  assert_equal "$(listed "$ZMQ_URL")" 'spared ongoing t 1 0 1'
}

@test "--abort refuses an id that has no open transaction in the target" {
  wire open_transaction "$KAFKA_URL" elsewhere u:0
  for id in unknown elsewhere; do
    run -4 klog-topic transactions "$ZMQ_URL/t" --abort "$id"
    assert_contains "$output" 'no open transaction'
  done
  assert_equal "$(listed "$ZMQ_URL")" 'elsewhere ongoing u 0 0 1'
}

@test "on a path, --abort leaves a transaction to its running server, and ends it once the server is gone" {
  wire open_transaction "$KAFKA_URL" left u:0
  echo behind | klog-append data/u
  run -1 klog-topic transactions data --abort left
  stop_server
  klog-topic transactions data --abort left
  assert_equal "$(klog-read data/u)" behind
  start_server
  assert_equal "$(listed "$ZMQ_URL")" ''
}
