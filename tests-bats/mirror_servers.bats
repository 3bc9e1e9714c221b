#!/usr/bin/env bats
# klog-mirror between secured servers, and past a transaction that stays open.

load support
load server
load security
load topics

@test "each side has its own login, and the rules that the manual lists are enough" {
  local old
  configure_security
  add_user old reader
  add_user new writer
  seq 10 | klog-append old/t
  klog-read old/t -g g -n 4
  klog-cluster acl add old --user reader --allow read,describe-configs --topic t
  klog-cluster acl add old --user reader --allow describe --group g
  klog-cluster acl add new --user writer --allow create,read,write,describe-configs --topic t --topic __klog_positions
  klog-cluster acl add new --user writer --allow write --transactional-id-prefix klog-mirror:
  klog-cluster acl add new --user writer --allow read --group g
  klog-topic create new/t
  start_server old --config server.conf
  old=$KAFKA_URL
  start_server new --config server.conf
  local mirror=(klog-mirror "$old" "$ZMQ_URL" --once --groups --source-config reader.conf --dest-config writer.conf)

  assert_refused 4 --one-way "${mirror[@]}"
  "${mirror[@]}" --one-way
  "${mirror[@]}"
  assert_read '5 6 7 8 9 10' new/t -g g --no-commit
  run -1 klog-mirror "$old" "$ZMQ_URL" --once --config reader.conf --connect-timeout 5s --retry-for 1s
}

@test "a single run that an open transaction holds back says so, and exits 4" {
  klog-append data/t <<<before
  start_server
  wire open_transaction "$KAFKA_URL" stuck t:0
  klog-append "$KAFKA_URL/t" <<<behind
  assert_refused 4 't-0: stopped at offset 1' klog-mirror "$KAFKA_URL" copy --once
  assert_read before copy/t
}
