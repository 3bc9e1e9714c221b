#!/usr/bin/env bats

load kafka
load ../server

@test "one seeded sequence of operations, wrong ones too, gets the same results from Kafka and from klog-serve" {
  start_kafka log.cleaner.enable=false
  start_server
  wire differential "kafka://$KAFKA_ADDRESS" 1 >from_kafka
  wire differential "$KAFKA_URL" 1 >from_klog
  has_lines from_kafka 600
  assert_equal "$(<from_klog)" "$(<from_kafka)"
}
