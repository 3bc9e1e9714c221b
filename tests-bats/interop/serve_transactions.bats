#!/usr/bin/env bats
# Unmodified transactional clients against a lone klog-serve.
# bats file_tags=downloads
# shellcheck disable=SC2034,SC2153 # The helpers read and set these variables.

load ../cluster
load kafka
load ../server
load clients
load exactly_once

setup() {
  enter_test
  start_server
  KAFKA_ADDRESS=$BROKER BROKERS=$BROKER PLACE=$KAFKA_URL
}

# assert_scenarios_stored: the files hold what the client has seen, and the records that it has not.
assert_scenarios_stored() {
  assert_equal "$(klog-read data/t-0 | xargs)" 'committed succeeded last'
  assert_equal "$(klog-read "$ZMQ_URL/t" -p 1 | xargs)" 'committed succeeded last'
  assert_equal "$(klog-read data/t-0 --isolation uncommitted | xargs)" 'committed aborted fenced succeeded expired last'
  klog-check data
}

@test "Java's producer commits, aborts, is fenced and times out" {
  klog-topic create data/t --partitions 2
  timeout 170 "$KLOG_ROOT/scripts/kafka" java "$CLIENTS/Transactions.java" "$BROKER" scenarios
  assert_scenarios_stored
}

@test "librdkafka's producer commits, aborts, is fenced and times out" {
  install_python_clients
  klog-topic create data/t --partitions 2
  timeout 170 "$PYTHON" -B "$CLIENTS/rdkafka_transactions.py" "$BROKER" scenarios
  assert_scenarios_stored
}

@test "Kafka Streams counts exactly once though it is killed and loses its state" {
  klog-topic create data/lines --partitions 2
  klog-topic create data/counts --partitions 2
  # The transactional id is lost with the state, so only the timeout ends the killed run's transaction.
  start_streams first transaction.timeout.ms=10000
  background feed_words
  local feeder=$!
  await_more counts
  end KILL "$STREAMS_PID"
  touch stop
  wait "$feeder"
  start_streams second
  assert_counted_once
}

@test "franz-go's own test of transactions passes" {
  need_go
  go test -C "$CLIENTS/go" -buildvcs=false -vet=off -c -o "$CACHE/franz-go-tests" github.com/twmb/franz-go/pkg/kgo
  KGO_SEEDS=$BROKER KGO_TEST_RF=1 KGO_TEST_RECORDS=25000 KGO_TEST_MAX_TOPIC_PARTS=7 KGO_LOG_LEVEL=none \
    run -0 "$CACHE/franz-go-tests" -test.run '^TestTxnEtl$' -test.v -test.timeout 10m
  # Three of them would skip themselves on a server without the consumer group protocol.
  assert_equal "$(grep -c -- '--- PASS: TestTxnEtl/' <<<"$output")" 6
}

@test "kafka-transactions lists, describes and ends transactions" {
  klog-topic create data/t --partitions 2
  wire open_transaction "$KAFKA_URL" first t:0
  wire open_transaction "$KAFKA_URL" second t:1
  run -0 kafka_client transactions list
  assert_matches "$output" $'first[ \t]+[0-9]+[ \t]+[0-9]+[ \t]+Ongoing'
  assert_matches "$(kafka_client transactions describe --transactional-id second)" 'second.*Ongoing.*t-1'
  assert_matches "$(kafka_client transactions describe-producers --topic t --partition 0)" $'\t0 *\t?$'
  # A transaction that its coordinator knows does not hang, however old it is.
  assert_equal "$(kafka_client transactions find-hanging --topic t --max-transaction-timeout 0 | wc -l)" 1

  echo behind | klog-append data/t-0
  echo behind | klog-append data/t-1
  kafka_client transactions abort --topic t --partition 0 --start-offset 0
  assert_equal "$(klog-read "$KAFKA_URL/t" 2>/dev/null)" behind
  kafka_client transactions forceTerminateTransaction --transactionalId second
  wait_until has_records t 2
  assert_equal "$(klog-read "$KAFKA_URL/t" | xargs)" 'behind behind'
}
