#!/usr/bin/env bats

load kafka

@test "Kafka serves what trim and retention have left, and goes on at the same offsets" {
  start_kafka
  seq 0 9 | kafka_client console-producer --topic trimmed
  seq 0 9 | kafka_client console-producer --topic expired
  run klog-retain kafka/data/expired --max-age 0
  assert_status 1
  assert_contains "$output" "Kafka is running"
  stop_kafka

  klog-topic trim kafka/data/trimmed --before 7
  klog-retain kafka/data/expired --max-age 0

  start_kafka
  kafka_client console-producer --topic expired <<<new
  run --separate-stderr kafka_client console-consumer --include 'trimmed|expired' --from-beginning \
    --max-messages 4 --timeout-ms 60000 --property print.offset=true
  assert_equal "$(sort <<<"$output")" "$(printf 'Offset:%s\t%s\n' 10 new 7 7 8 8 9 9)"
}
