#!/usr/bin/env bats
# Unmodified transactional clients against a klog cluster whose nodes are killed.
# bats file_tags=downloads
# shellcheck disable=SC2034 # The helpers read these variables.

load ../support
load ../cluster
load clients
load exactly_once

# start_with_topics TOPIC...: each has a partition on each node.
start_with_topics() {
  local topic
  NODE_OPTIONS=(-c leader.return.delay.ms=300)
  start_cluster
  PLACE=$URL
  for topic; do klog-topic create "$URL/$topic" --partitions 3 --replicas 3 -c min.insync.replicas=2; done
}

# kill_each_node TOPIC...: so every coordinator and every leader fails over, and the topics grow meanwhile.
kill_each_node() {
  local id topic
  for topic; do await_more "$topic"; done
  for id in 1 2 3; do
    kill_nodes "$id"
    for topic; do await_more "$topic"; done
    start_nodes "$id"
    await_health
  done
}

has_no_transactions() {
  [[ -z $(klog-topic transactions "$URL" --json) ]]
}

@test "Java's and librdkafka's producers copy a topic exactly once while each node is killed in turn" {
  local topic
  install_python_clients
  start_with_topics t java rdkafka
  background "$KLOG_ROOT/scripts/kafka" java "$CLIENTS/Transactions.java" "$BROKERS" copy
  background "$PYTHON" -B "$CLIENTS/rdkafka_transactions.py" "$BROKERS" copy
  start_load
  kill_each_node java rdkafka
  finish_load
  for topic in java rdkafka; do
    KLOG_TEST_DEADLINE_SECONDS=180 wait_until has_records "$topic" "$(<sent)"
    assert_equal "$(klog-read "$URL/$topic" | sort -n)" "$(seq "$(<sent)")"
    (($(klog-read "$URL/$topic" --isolation uncommitted | wc -l) > $(<sent)))
  done
  wait_until has_no_transactions
  assert_replicas_agree java
}

@test "Kafka Streams counts exactly once while each node is killed in turn" {
  start_with_topics lines counts
  start_streams state
  background feed_words
  local feeder=$!
  kill_each_node counts
  touch stop
  wait "$feeder"
  assert_counted_once
}
