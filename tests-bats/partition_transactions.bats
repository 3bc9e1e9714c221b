#!/usr/bin/env bats
# A partition's side of a server's transactions: what it refuses, and what outlasts a restart, a failover and a promotion.

load support
load server
load cluster

# open_between_records URL: the topic t gets "before", a record of the open transaction `job`, and "behind".
open_between_records() {
  klog-append "$1/t" <<<before
  wire open_transaction "$1" job t:0
  klog-append "$1/t" <<<behind
}

# aborts_in PARTITION_DIRECTORY: the first offset and the marker of each entry of its .txnindex files.
aborts_in() {
  klog-dump --json "$1"/*.txnindex | jq -c '[.first_offset, .last_offset]'
}

@test "a partition refuses what does not belong to an open transaction" {
  start_server
  klog-topic create "$KAFKA_URL/u"
  open_between_records "$KAFKA_URL"
  assert_equal "$(wire partition_transactions refusals "$KAFKA_URL")" refused
  assert_equal "$(klog-read data/t data/u --isolation uncommitted | xargs)" "before open behind"
}

@test "an open transaction holds readers back across a kill of the server, until an operator aborts it" {
  start_server
  open_between_records "$KAFKA_URL"
  stop_server KILL
  start_server
  assert_equal "$(wire partition_transactions open_since "$KAFKA_URL")" 1
  assert_equal "$(wire partition_transactions stable_offset "$KAFKA_URL")" 1
  background kcat -b "$BROKER" -C -t t -q -u >followed
  wait_until has_lines followed 1
  assert_equal "$(wire partition_transactions abort "$KAFKA_URL")" 0
  wait_until has_lines followed 2
  assert_equal "$(xargs <followed)" "before behind"
  assert_equal "$(aborts_in data/t-0)" "[1,3]"
  klog-check data
}

@test "a promoted copy aborts the transaction that is open, and indexes that for Kafka" {
  start_server
  open_between_records "$KAFKA_URL"
  klog-replicate "$KAFKA_URL" copy --once
  assert_equal "$(klog-read copy/t 2>/dev/null)" before
  klog-cluster promote copy
  klog-append copy/t <<<after
  assert_equal "$(klog-read copy/t | xargs)" "before behind after"
  assert_equal "$(aborts_in copy/t-0)" "[1,3]"
  klog-check copy
}

@test "a new leader knows the open transaction, and every replica indexes its abort" {
  start_cluster
  create_on 1,2,3
  wire open_transaction "$(kafka_url_of 1)" job t:0
  klog-append "$URL/t" <<<behind
  kill_nodes 1
  wait_until partition_is t 0 leader 2
  klog-append "$URL/t" <<<later
  assert_equal "$(wire partition_transactions stable_offset "$(kafka_url_of 2)")" 0
  assert_equal "$(wire partition_transactions abort "$(kafka_url_of 2)")" 0
  assert_equal "$(klog-read "$URL/t" | xargs)" "behind later"
  # The operator has named a coordinator's epoch far ahead, and the real coordinator's marker is still taken.
  assert_equal "$(wire coordinators init "$(kafka_url_of 2)" 60000)" 0
  start_nodes 1
  assert_replicas_agree t
  for id in 1 2 3; do assert_equal "$(aborts_in "n$id/t-0")" "[0,3]"; done
}
