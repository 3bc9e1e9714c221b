#!/usr/bin/env bats
# Kafka on a partition with klog's transactions.

load kafka
load ../server

# peer ADDRESS COMMAND...: one JVM carries out the commands of Peer.java, and then dies without a word to the broker.
peer() {
  printf '%s\n' "${@:2}" | tr ' ' '\t' | kafka java "$BATS_TEST_DIRNAME/Peer.java" "$1" >answers 2>peer.log
  assert_equal "$(sort -u answers)" ok
}

# words_in FILE: the runs of records, by the word that they were sent with.
words_in() {
  cut -d ' ' -f 4 "$1" | cut -d - -f 1 | uniq | xargs
}

has_killed_records() {
  klog-read data/t --isolation uncommitted | grep -q killed
}

# Another process holds the partition's sync lock, so the writer never gets to its decision.
kill_a_writer_amid_its_transaction() {
  background /usr/bin/python3 -uc \
    'import fcntl, signal; lock = open("data/t-0/klog.lock", "r+"); fcntl.lockf(lock, fcntl.LOCK_EX, 1, 2**32); print(); signal.pause()' >held
  local holder=$!
  wait_until has_lines held 1
  background klog-append data/t --atomic -K : killed
  local writer=$!
  wait_until has_killed_records
  kill -KILL "$writer"
  kill "$holder"
  wait "$writer" "$holder" || true
}

@test "Kafka's read_committed consumer gets what klog's gets, with klog's indexes and with those that Kafka rebuilds" {
  local word topic
  for word in atomic killed plain kept dropped pending behind; do
    seq 100 | awk -v word="$word" '{ print "k" $1 % 10 ":" word "-" $1 }' >"$word"
  done
  # Most writes begin a segment, so that transactions span segments and snapshots.
  klog-topic create data/t -c segment.ms=1
  klog-append data/t --atomic -K : atomic
  kill_a_writer_amid_its_transaction
  klog-append data/t -K : plain
  start_server
  peer "$BROKER" "send t txn-a kept" "send t txn-b dropped" "send t txn-a kept" "abort t txn-b" "commit t txn-a" \
    "send t txn-a dropped" "send t plain plain" "abort t txn-a" "send t txn-b pending" "send t plain behind" \
    "consume t committed 0 served"
  stop_server
  assert_equal "$(words_in served)" "atomic plain kept plain"
  assert_same_file served <(klog-read data/t -F '%o %T %k %s\n')
  assert_equal "$(klog-dump --json data/t-0/*.txnindex | wc -l)" 3

  start_kafka
  for topic in moved unindexed; do
    kcat -L -b "$KAFKA_ADDRESS" -t "$topic" -X allow.auto.create.topics=true >/dev/null
    wait_until test -f "kafka/data/$topic-0/partition.metadata"
  done
  stop_kafka
  cp data/t-0/[0-9]* kafka/data/moved-0/
  cp data/t-0/[0-9]* kafka/data/unindexed-0/
  rm kafka/data/unindexed-0/*.txnindex

  # After a clean shutdown, Kafka trusts the indexes and the snapshots.
  start_kafka
  peer "$KAFKA_ADDRESS" "consume moved committed 0 trusted" "consume unindexed committed 0 misled"
  assert_same_file trusted served
  assert_contains "$(words_in misled)" killed

  kill_kafka
  rm kafka/data/recovery-point-offset-checkpoint
  start_kafka
  assert_same_file <(kcat -C -b "$KAFKA_ADDRESS" -t unindexed -e -q -f '%o %T %k %s\n') served
  assert_same_file <(cat kafka/data/unindexed-0/*.txnindex) <(cat data/t-0/*.txnindex)
}
