#!/usr/bin/env bats
# A real Kafka is backed up and destroyed, and klog-mirror restores it. Both tests use one backup.

load kafka
load shared_peer
load ../cluster

teardown() {
  kill_kafka
  leave_test
}

has_compacted() {
  echo end:end >lines
  peer send table plain "$PWD/lines"
  ! klog-read "$DATA/table" | grep -q '^old-1-'
}

# Sets BACKUP. Each of its topics has a group that has read a part.
back_up_and_destroy() {
  local old=kafka://$KAFKA_ADDRESS round
  BACKUP=$BATS_FILE_TMPDIR/backup
  [[ ! -e $BACKUP ]] || return 0
  peer create orders 2 retention.ms=2592000000
  for round in {1..10}; do
    send orders txn-a "kept$round" 1000
    send orders txn-b "dropped$round" 20
    peer commit orders txn-a
    peer abort orders txn-b
  done
  klog-read "$old/orders" -g billing -n 2500 >/dev/null

  peer create table 1 cleanup.policy=compact segment.ms=1 min.cleanable.dirty.ratio=0
  send table plain old 100
  peer store table cache 95
  seq -f 'k%g:new' 5 7 >lines
  peer send table plain "$PWD/lines"
  wait_until has_compacted

  peer create trimmed 1
  send trimmed plain event 500
  peer store trimmed audit 300
  klog-topic trim "$old/trimmed" --before 205

  klog-replicate "$old" "$BACKUP" --once --groups
  kafka kill "$BATS_FILE_TMPDIR/kafka"
  rm -r "$DATA"
}

written_to() {
  klog-read "$1/orders" --isolation uncommitted 2>/dev/null | wc -l
}

has_written_more() {
  (($(written_to "$1") > $2))
}

# restore DEST [OPTION...]: the destination is not to compact what the tests compare.
restore() {
  exec klog-mirror "$BACKUP" "$@" --once --groups -c min.compaction.lag.ms=1d
}

# kill_midway DEST [OPTION...]
kill_midway() {
  local before
  before=$(written_to "$1")
  background restore "$@" --throttle 1K
  wait_until has_written_more "$1" "$before"
  end KILL "$!"
}

# assert_restored DEST BROKERS: Kafka's consumer of each group reads what the group had not read.
assert_restored() {
  local pair
  klog-mirror "$BACKUP" "$1" --verify
  assert_equal "$(klog-read "$1/orders" | cut -c 1-4 | uniq -c | xargs)" '10000 kept'
  assert_equal "$(klog-topic describe "$1/orders" --json | jq -r '.settings["retention.ms"]' | xargs)" '2592000000 2592000000'
  for pair in billing:orders cache:table audit:trimmed; do
    klog-read "$BACKUP/${pair#*:}" -g "${pair%:*}" --no-commit | sort >unread
    kafka console-consumer --bootstrap-server "$2" --group "${pair%:*}" --topic "${pair#*:}" --from-beginning \
      --isolation-level read_committed --max-messages "$(wc -l <unread)" --timeout-ms 120000 | sort >resumed
    assert_same_file resumed unread
    wc -l <unread >>counts
  done
  assert_equal "$(sed -n '1p;3p' counts | xargs)" '7500 200'
}

@test "a destroyed Kafka is restored into a fresh one, with kills on the way" {
  back_up_and_destroy
  start_kafka
  for _ in 1 2 3; do kill_midway "kafka://$KAFKA_ADDRESS"; done
  (restore "kafka://$KAFKA_ADDRESS")
  assert_restored "kafka://$KAFKA_ADDRESS" "$KAFKA_ADDRESS"
}

@test "a destroyed Kafka is restored into a klog cluster, across a failover" {
  local before restorer leader
  back_up_and_destroy
  start_cluster
  kill_midway "$URL" --replicas 3
  before=$(written_to "$URL")
  background restore "$URL" --replicas 3 --throttle 8K
  restorer=$!
  wait_until has_written_more "$URL" "$before"
  freeze "$restorer"
  leader=$(partition_field orders 0 leader)
  kill_nodes "$leader"
  kill -CONT "$restorer"
  wait "$restorer"
  start_nodes "$leader"
  await_health
  assert_restored "$URL" "$BROKERS"
}
