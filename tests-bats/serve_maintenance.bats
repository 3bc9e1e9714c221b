#!/usr/bin/env bats
# What a server deletes unasked, and how long the defaults that it is given last.

load support
load server
load topics

# await_run: topics are maintained in the order of their names, so a run is over once the last has expired.
await_run() {
  wait_until assert_read '' data/zz
}

# run_printed_command TEXT: runs the command with TEXT that the server's log has named.
run_printed_command() {
  eval "$(grep -o 'klog-topic alter.*' "$BATS_TEST_TMPDIR/server.log" | grep -F -- "$1")"
}

default_of() {
  sed -n "s/^$1=//p" data/klog.defaults
}

restart_with() {
  stop_server
  start_server data "$@"
}

@test "a server applies what somebody has set, and nothing else" {
  append_old source/copied -c retention.ms=1d
  klog-replicate source data --once --no-keep-old
  append_old data/built_in
  append_old data/roomy -c retention.bytes=1G
  append_old data/sized -c retention.bytes=0
  printf 'k:1\nk:2\n' | klog-append data/compacted --linger 1m -K : -c cleanup.policy=compact -c max.compaction.lag.ms=1
  append_old data/zz -c retention.ms=1d
  start_server
  await_run
  assert_read '' data/sized
  assert_read 2 data/compacted
  for name in built_in copied roomy; do assert_read old "data/$name"; done
}

@test "a default counts as set, and the server runs again and again" {
  start_server data -c log.retention.hours=24 -c maintenance.interval.ms=50
  for _ in 1 2; do
    append_old data/zz
    await_run
  done
}

@test "--maintain never deletes nothing, and the log says so" {
  append_old data/t -c retention.ms=1d
  start_server data --maintain never -c maintenance.interval.ms=1
  assert_read old "$KAFKA_URL/t"
  stop_server
  assert_read old data/t
  assert_contains "$(<"$BATS_TEST_TMPDIR/server.log")" 'start it without --maintain never'
}

# assert_off_until_turned_on: data/zz has expired, in a directory from before an upgrade.
assert_off_until_turned_on() {
  klog-topic create data/newer
  klog-topic alter data --defaults -c segment.ms=1d
  start_server data -c num.partitions=2
  assert_read old "$KAFKA_URL/zz"
  stop_server
  assert_read old data/zz
  run_printed_command maintenance.interval.ms
  start_server
  await_run
}

@test "a directory of 0.1.0 without defaults is left alone until its owner says otherwise" {
  append_old data/zz -c retention.ms=1d
  rm data/klog.defaults
  assert_off_until_turned_on
}

@test "so is one with defaults" {
  append_old data/zz
  printf '%s\n' version=1 retention.ms=86400000 >data/klog.defaults
  assert_off_until_turned_on
}

@test "--maintain DURATION wins over the directory's default" {
  append_old data/zz
  klog-topic alter data --defaults -c maintenance.interval.ms=-1
  start_server data --maintain 1h
  await_run
}

@test "a default given to a server lapses at a start without it" {
  klog-topic alter data --defaults -c segment.bytes=1M
  start_server data -c log.retention.ms=1h -c log.segment.bytes=2M -c num.partitions=3
  assert_equal "$(default_of retention.ms) $(default_of segment.bytes)" '3600000 2097152'
  restart_with -c num.partitions=3
  assert_equal "$(default_of retention.ms) $(default_of segment.bytes) $(default_of num.partitions)" ' 1048576 3'
  assert_contains "$(<"$BATS_TEST_TMPDIR/server.log")" 'retention.ms=3600000 of an earlier start has lapsed'
}

@test "it stays if something would be deleted sooner without it" {
  klog-topic alter data --defaults -c retention.bytes=1M
  start_server data -c log.retention.ms=30d -c log.retention.bytes=-1 -c log.cleanup.policy=compact \
    -c maintenance.interval.ms=-1
  cp data/klog.defaults before
  restart_with
  assert_same_file data/klog.defaults before
  run_printed_command '--unset retention.ms'
  assert_equal "$(default_of retention.ms)" ''
}

@test "defaults that were altered, edited or stored by 0.1.0 stay" {
  mkdir data
  printf '%s\n' version=1 retention.ms=3600000 >data/klog.defaults
  start_server data -c log.retention.ms=1h -c num.partitions=2 -c log.segment.bytes=1M -c log.roll.ms=1h
  klog-topic alter data --defaults --partitions 2
  klog-topic alter "$KAFKA_URL" --defaults -c segment.bytes=1M
  sed -i 's/^segment.ms=.*/segment.ms=2h/' data/klog.defaults
  restart_with
  assert_equal "$(default_of retention.ms) $(default_of num.partitions)" '3600000 2'
  assert_equal "$(default_of segment.bytes) $(default_of segment.ms)" '1048576 2h'
}
