#!/usr/bin/env bats
# Values of settings that Kafka allows, and what its directories do not.

load support
load server
load topics

@test "an empty cleanup.policy deletes nothing, on a path, on a server and in a copy" {
  start_server
  for name in data/by_path "$KAFKA_URL/by_url"; do
    printf 'k:1\nk:2\n' | klog-append "$name" -K : --timestamp 30d -c cleanup.policy= -c retention.ms=1 -c retention.bytes=0
    klog-append "$name" <<<keyless
  done
  klog-replicate "$KAFKA_URL" standby --once --no-keep-old
  for directory in data standby; do
    klog-retain "$directory"
    klog-retain "$directory" --max-age 1ms
    klog-compact "$directory" --roll --force
    for name in by_path by_url; do assert_read '1 2 keyless' "$directory/$name"; done
  done
}

@test "any negative retention.bytes is no limit" {
  start_server data -c log.retention.bytes=-5
  klog-append data/inherits <<<kept
  klog-append "$KAFKA_URL/own" -c retention.bytes=-9223372036854775808 <<<kept
  klog-retain data
  for name in inherits own; do assert_read kept "data/$name"; done
  assert_equal "$(klog-topic describe "$KAFKA_URL/inherits" --json | jq -r '.settings["retention.bytes"]')" -5
}

@test "a Kafka broker's directory takes no new topic and no new partition" {
  klog-append data/t <<<first
  printf '%s\n' version=1 node.id=1 >data/meta.properties
  touch data/.kafka_cleanshutdown
  assert_refused 1 -stray klog-append data/new <<<lost
  assert_refused 1 -stray klog-topic create data/new
  [[ -e data/.kafka_cleanshutdown ]]
  assert_refused 1 -stray klog-topic alter data/t --partitions 2
  klog-topic create data/t --if-not-exists
  start_server
  assert_refused 1 -stray klog-topic create "$KAFKA_URL/new"
  klog-append data/t <<<second
  assert_read 'first second' data/t
  assert_equal "$(echo data/*-[0-9])" data/t-0
}
