#!/usr/bin/env bats
# Storm's Kafka spout and bolt copy a topic, and go on from the spout's committed offsets.

load servers

copy_in_two_runs() {
  local last
  create in out
  for last in 300 600; do
    feed $((last - 299)) "$last"
    start_framework storm StormJob
    await has_committed out "$last"
    await has_read_all storm in
    assert_processed out "$last"
    kill_program
  done
}

@test "Storm on Kafka" {
  use_kafka
  copy_in_two_runs
}

@test "Storm on klog" {
  use_klog
  copy_in_two_runs
}
