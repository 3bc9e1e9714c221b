#!/usr/bin/env bats
# The batches of klog-append --source carry producer fields.

load kafka

@test "Kafka rebuilds its producer state from shipped batches, and takes an idempotent producer after them" {
  start_kafka
  kafka_client topics --create --topic t
  wait_until test -f kafka/data/t-0/partition.metadata
  stop_kafka
  seq 1 3 >app.log
  klog-append kafka/data/t --source app app.log
  seq 4 5 >>app.log
  klog-append kafka/data/t --source app -z zstd app.log

  start_kafka
  kafka_client console-producer --topic t --producer-property enable.idempotence=true <<<6
  run --separate-stderr kafka_client console-consumer --topic t --from-beginning --max-messages 6 --timeout-ms 60000
  assert_output 1 2 3 4 5 6
  stop_kafka
  run kafka dump-log --files kafka/data/t-0/00000000000000000006.snapshot
  assert_matches "$output" "producerId: [0-9]{19} producerEpoch: 0 .*firstSequence: 3 lastSequence: 4"
}
