#!/usr/bin/env bats
# Flink's exactly-once sink is killed twice, and restored from a checkpoint and from a savepoint.

load servers

SINKS=(incrementing pooling)

# assert_sinks WRITTEN COMMITTED
assert_sinks() {
  local topic
  for topic in "${SINKS[@]}"; do
    await has_written "$topic" "$1"
    assert_processed "$topic" "$2"
  done
}

# restore: kills the job, and starts it from its last snapshot.
restore() {
  kill_program
  start_framework flink FlinkJob "$(tail -n 1 answers)"
}

copy_exactly_once() {
  create in "${SINKS[@]}"
  start_framework flink FlinkJob
  feed 1 300
  assert_sinks 300 0
  tell checkpoint
  assert_sinks 300 300
  feed 301 600
  assert_sinks 600 300

  # The sink repeats the checkpoint's commit, finds and aborts the open transactions, and writes their records again.
  restore
  assert_sinks 900 300
  tell savepoint
  assert_sinks 900 300

  # A savepoint commits nothing. So a new producer commits for the dead one, with the id and epoch that were saved.
  restore
  assert_sinks 900 600
  feed 601 900
  assert_sinks 1200 600
  tell checkpoint
  assert_sinks 1200 900
  await has_read_all flink in
}

@test "Flink on Kafka" {
  use_kafka
  copy_exactly_once
}

@test "Flink on klog" {
  use_klog
  copy_exactly_once
}

@test "Flink on three nodes" {
  use_cluster
  copy_exactly_once
}
