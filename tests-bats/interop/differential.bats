#!/usr/bin/env bats
# A seeded sequence of operations, wrong ones too, gets the same results from Kafka and from klog-serve.

load kafka
load ../server

# assert_alike SEED
assert_alike() {
  start_kafka log.cleaner.enable=false
  start_server
  wire differential "kafka://$KAFKA_ADDRESS" "$1" >from_kafka
  wire differential "$KAFKA_URL" "$1" >from_klog
  has_lines from_kafka 1000
  assert_equal "$(<from_klog)" "$(<from_kafka)"
}

@test "Kafka and klog-serve answer one sequence of operations alike, and a topic takes all of Kafka's settings" {
  assert_alike 1
  wire scenarios kafkas_settings "$KAFKA_URL" "kafka://$KAFKA_ADDRESS"
}

@test "Kafka and klog-serve answer another sequence alike" {
  assert_alike "${KLOG_TEST_SEED:-2}"
}
