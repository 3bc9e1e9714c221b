#!/usr/bin/env bats
# A real broker that has moved a topic's older segments to tiered storage.

load kafka

start_tiered_kafka() {
  mkdir classes tier
  kafka java com.sun.tools.javac.Main -proc:none -d classes "$BATS_TEST_DIRNAME/DirectoryTier.java"
  start_kafka remote.log.storage.system.enable=true remote.log.storage.manager.class.name=DirectoryTier \
    "remote.log.storage.manager.class.path=$PWD/classes" "rsm.config.directory=$PWD/tier" \
    remote.log.metadata.manager.listener.name=PLAINTEXT remote.log.manager.task.interval.ms=100 \
    rlmm.config.remote.log.metadata.topic.{replication.factor,num.partitions}=1 \
    log.initial.task.delay.ms=0 log.retention.check.interval.ms=100
}

has_one_local_segment() {
  local logs=(kafka/data/t-0/*.log)
  ((${#logs[@]} == 1))
}

@test "tiered records all come through the URL, and are named in the broker's directory" {
  start_tiered_kafka
  local url=kafka://$KAFKA_ADDRESS/t trouble
  kafka_client topics --create --topic t --config remote.storage.enable=true --config segment.bytes=1048576 \
    --config local.retention.bytes=1
  seq -f %0999.0f 2500 >input
  klog-append "$url" --batch-size 100K input
  wait_until has_one_local_segment

  # Kafka answers the first with an empty fetch, and the second with error -1.
  for trouble in stall fail; do
    touch "tier/$trouble"
    klog-read "$url" -g "$trouble" >printed
    cmp printed input
    [[ ! -e tier/$trouble ]]
  done

  run -4 --separate-stderr klog-read kafka/data/t -F '%o\n'
  assert_contains "$stderr" "offsets 0 to $((lines[0] - 1))"
  assert_equal "$output" "$(seq "${lines[0]}" 2499)"
  run -0 klog-read kafka/data/t --tail 1
  stop_kafka
  run -4 klog-read kafka/data/t -F ''
  run -0 klog-check kafka/data
}
