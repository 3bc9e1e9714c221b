#!/usr/bin/env bats
# Which settings hold on a copy, and which retention deletes there.

load support
load server
load topics

back_up() {
  klog-replicate data backup --once "$@"
  touch --date '30 days ago' backup/*-0/*
}

setting_of() {
  klog-topic describe "$1" --json | jq -r --arg name "$2" '.settings[$name]'
}

# as_of_first_release TOPIC: gives a copy the file that klog 0.1.0 would have written.
as_of_first_release() {
  sed -i -e 's/^version=2/version=1/' -e '/^copy/d' -e '/^source\./d' "$1.topic"
}

@test "a setting made on a copy stays, and the others follow the source" {
  append_old data/t -c retention.ms=1d -c segment.bytes=1M -c segment.ms=1h
  back_up
  klog-topic alter backup/t -c retention.ms=365d
  sed -i 's/^segment.ms=.*/segment.ms=2h/' backup/t.topic
  klog-topic alter data/t -c retention.ms=2d -c segment.bytes=2M -c segment.ms=3h
  back_up
  assert_equal "$(setting_of backup/t retention.ms)" 31536000000
  assert_equal "$(setting_of backup/t segment.ms)" 7200000
  assert_equal "$(setting_of backup/t segment.bytes)" 2097152

  klog-topic alter backup/t --unset segment.ms
  assert_equal "$(setting_of backup/t segment.ms)" 10800000
  klog-topic alter data/t --unset segment.bytes
  back_up
  assert_equal "$(setting_of backup/t segment.bytes)" 1073741824
}

@test "neither the source's retention nor the built-in one deletes on a copy" {
  append_old data/own -c retention.ms=1d
  append_old data/sized -c retention.bytes=0
  append_old data/plain
  back_up
  klog-retain backup
  klog-topic alter data --defaults -c retention.ms=2d
  back_up
  klog-retain backup
  for name in own sized plain; do assert_read old "backup/$name"; done
  assert_matches "$(klog-topic describe backup/own)" 'retention.ms=86400000 +\(1d, source, not applied\)'
}

@test "retention that is set on the copy deletes there" {
  for name in by_path by_url by_flag by_default; do append_old "data/$name" -c retention.ms=1d; done
  append_old data/for_ever -c retention.ms=-1
  back_up
  klog-topic alter backup/by_path -c retention.ms=1d
  start_server backup
  klog-topic alter "$KAFKA_URL/by_url" -c retention.ms=1d
  stop_server
  back_up
  klog-retain backup
  klog-retain backup/by_flag --max-age 1d
  for name in by_path by_url by_flag; do assert_read '' "backup/$name"; done
  assert_read old backup/by_default

  klog-topic alter backup --defaults -c retention.ms=60d
  klog-retain backup
  assert_read old backup/by_default
  klog-topic alter backup --defaults -c retention.ms=10d
  klog-retain backup
  assert_read '' backup/by_default
  assert_read old backup/for_ever
}

@test "a limit for a copy's whole directory spares what the source's own limit keeps" {
  append_old data/long -c retention.ms=36500d -c retention.bytes=1G
  append_old data/short -c retention.ms=1d
  back_up
  klog-cluster promote backup
  klog-retain backup --max-age 14d --max-size 0
  assert_read old backup/long
  assert_read '' backup/short
  klog-topic alter backup --defaults -c retention.ms=14d -c retention.bytes=0
  klog-retain backup
  klog-retain backup --max-age 14d
  assert_read old backup/long
  klog-retain backup/long --max-age 14d
  assert_read '' backup/long
}

@test "a standby obeys its source's retention" {
  append_old data/t -c retention.ms=1d
  back_up --no-keep-old
  klog-retain backup
  assert_read '' backup/t
  run -0 klog-cluster promote backup
  assert_output
}

@test "a promoted copy keeps its records until the command that promote prints is run" {
  append_old data/t -c retention.ms=1d -c retention.bytes=1G
  append_old data/for_ever -c retention.ms=-1
  klog-replicate data "it's a copy" --once
  run -0 klog-cluster promote "it's a copy"
  assert_equal "${#lines[@]}" 1
  local command=${output#*run: }
  assert_contains "$command" ' -c retention.bytes=1073741824 -c retention.ms=86400000'
  klog-retain "it's a copy"
  assert_read old "it's a copy/t"
  eval "$command"
  klog-retain "it's a copy"
  assert_read '' "it's a copy/t"
}

@test "after a promotion, an unset setting does not fall back to the source's" {
  append_old data/t -c segment.bytes=1M
  back_up
  klog-cluster promote backup
  klog-topic alter backup/t --unset segment.bytes
  assert_equal "$(setting_of backup/t segment.bytes)" 1073741824
}

@test "a copy of 0.1.0 keeps its records before its next run, and after a promotion" {
  append_old data/t -c retention.ms=1d
  back_up
  as_of_first_release backup/t
  klog-retain backup
  assert_read old backup/t
  run -0 klog-cluster promote backup
  assert_contains "$output" 'klog-topic alter backup/t -c retention.ms=86400000'
  klog-retain backup
  assert_read old backup/t
}

@test "a copy of 0.1.0 does not fall under a stricter default of its directory" {
  append_old data/t -c retention.ms=365d
  back_up
  klog-topic alter backup --defaults -c retention.ms=1d
  as_of_first_release backup/t
  klog-retain backup
  back_up
  klog-retain backup
  assert_read old backup/t
}
