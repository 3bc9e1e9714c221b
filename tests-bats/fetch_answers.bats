#!/usr/bin/env bats
# Answers on the wire that are easy to get wrong, as a client and as a server.

load support
load server

@test "an empty fetch is repeated, and nothing is committed or copied past it" {
  wire fetch_answers empty_fetches
  wire fetch_answers records_that_never_come
}

@test "an unknown server error in a fetch is retried" {
  wire fetch_answers unknown_errors
}

@test "a throttled client sends nothing until the time is up" {
  wire fetch_answers throttle
}

@test "a server leads a consumer across a gap at the end of the log" {
  seq 3 | klog-append data/t
  # As Kafka's cleaner may leave it: the active segment begins after offsets that no batch has.
  rm data/t-0/klog.*
  touch data/t-0/00000000000000000009.log
  start_server data
  assert_equal "$(klog-read "$KAFKA_URL/t" -g g --retry-for 1s | xargs)" "1 2 3"
  assert_equal "$(klog-group list "$KAFKA_URL" --json | jq .lag)" 0
  assert_equal "$(timeout 60 kcat -qeC -b "$BROKER" -t t | xargs)" "1 2 3"
}

@test "a refused batch names its bad records" {
  start_server data
  wire server_answers record_errors "$KAFKA_URL"
}

@test "the greatest timestamp is that of a record which a trim has left" {
  start_server data
  wire server_answers greatest_timestamp "$KAFKA_URL"
}
