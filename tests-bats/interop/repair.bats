#!/usr/bin/env bats

load kafka
load ../damage

# consume TOPIC COUNT
consume() {
  kafka_client console-consumer --topic "$1" --partition 0 --offset earliest --max-messages "$2" \
    --timeout-ms 60000 2>/dev/null
}

@test "Kafka starts on a directory that klog has repaired and used, and serves the records after the damage" {
  start_kafka
  kafka_client topics --create --topic orders --config segment.bytes=1048576
  seq -f 'order-%0200.0f' 12000 | kafka_client console-producer --topic orders
  kafka_client topics --create --topic own
  kafka_client console-consumer --topic orders --group first --from-beginning --max-messages 1 >/dev/null
  run klog-check kafka/data
  assert_equal "$status $output" "0 "
  flip_byte kafka/data/orders-0/00000000000000000000.log 300000
  run -3 klog-check kafka/data
  run klog-check kafka/data --repair
  assert_contains "$output" "Kafka is running"
  stop_kafka

  local logs=(kafka/data/orders-0/*.log)
  flip_byte "${logs[-1]}" 100
  truncate --size=-10 "${logs[-1]}"
  echo 'junk, junk, junk' | tee "${logs[1]%.log}.index" kafka/data/orders-0/leader-epoch-checkpoint \
    kafka/data/cleaner-offset-checkpoint
  mkdir kafka/data/lost+found
  klog-read kafka/data/orders --skip-damaged >expected || true
  (($(wc -l <expected) > 11000 && $(wc -l <expected) < 12000))
  run -0 klog-check kafka/data --repair
  assert_equal "$(klog-append kafka/data/orders --print-offsets <<<last)" $'0\t12000'
  echo last >>expected

  run -1 klog-append kafka/data/unknown <<<stray
  klog-topic alter kafka/data/own -c cleanup.policy=compact
  klog-append kafka/data/own -K : <<<$'k:1\nk:2'
  klog-compact kafka/data/own --roll --force
  klog-read kafka/data/own -g readers
  klog-retain kafka/data
  run klog-check kafka/data
  assert_equal "$status $output" "0 "
  rmdir kafka/data/lost+found
  assert_equal "$(find kafka/data -mindepth 1 -maxdepth 1 -type d -regextype posix-extended ! -regex '.*-[0-9]+')" ""

  logs=(kafka/data/orders-0/*.{log,index,timeindex})
  run --separate-stderr kafka dump-log --files "$(IFS=, && echo "${logs[*]}")"
  # It remarks on gaps, and on nothing else.
  assert_equal "$(grep -v -e '^Non-consecutive offsets' -e 'is followed by' <<<"${stderr-}")" ""

  start_kafka
  consume orders "$(wc -l <expected)" >served
  assert_same_file served expected
  run klog-check kafka/data
  assert_equal "$status $output" "0 "
}
