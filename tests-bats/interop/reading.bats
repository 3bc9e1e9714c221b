#!/usr/bin/env bats
# klog on the directory of a running Kafka. All tests share one broker and one JVM of clients.

load kafka
load shared_peer

format='%o %T %k %s\n'

# assert_agrees TOPIC LEVEL OFFSET: leaves the records in the file theirs.
assert_agrees() {
  peer consume "$@" "$PWD/theirs"
  klog-read "$DATA/$1" --isolation "$2" --from "$3" -F "$format" >ours
  assert_equal "$(<ours)" "$(<theirs)"
}

# words_in FILE: the runs of records, by the word that they were sent with.
words_in() {
  cut -d ' ' -f 4 "$1" | cut -d - -f 1 | uniq | xargs
}

@test "klog-read agrees with Kafka's consumer on committed, aborted and open transactions" {
  # Most sends begin a segment, so that transactions span segments and snapshots.
  peer create mixed 1 segment.ms=1
  send mixed plain first 100
  background klog-read "$DATA/mixed" -f -F "$format" >followed
  send mixed txn-a kept 100
  send mixed txn-b dropped 100
  peer commit mixed txn-a
  peer abort mixed txn-b
  send mixed txn-a pending 100
  send mixed txn-b behind 100
  peer commit mixed txn-b
  send mixed plain last 100

  assert_agrees mixed uncommitted 0
  assert_equal "$(words_in theirs)" "first kept dropped pending behind last"
  assert_agrees mixed committed 450
  assert_equal "$(<theirs)" ""
  assert_agrees mixed committed 150
  assert_agrees mixed committed 0
  assert_equal "$(words_in theirs)" "first kept"
  klog-read "kafka://$KAFKA_ADDRESS/mixed" -F "$format" | cmp - theirs
  assert_equal "$(klog-read "$DATA/mixed" --tail 1 -F "$format")" "$(tail -n 1 theirs)"
  assert_equal "$(klog-read "$DATA/mixed" --since "@$(klog-read "$DATA/mixed" --isolation uncommitted --tail 1 -F %T)")" ""
  wait_until cmp -s followed theirs

  # As with Kafka's consumer, "latest" is where the open transaction begins.
  background klog-read "$DATA/mixed" -f --from latest -F "$format" >from-latest
  wait_until is_watching "$!"
  peer commit mixed txn-a
  assert_agrees mixed committed 0
  assert_equal "$(words_in theirs)" "first kept pending behind last"
  klog-read "kafka://$KAFKA_ADDRESS/mixed" -F "$format" | cmp - theirs
  wait_until cmp -s followed theirs
  tail -n 300 theirs >since-then
  wait_until cmp -s from-latest since-then

  klog-dump --records --json "$DATA/mixed" >dumped
  assert_equal "$(jq -r 'select(.decoded) | .decoded.type' dumped | xargs)" "commit abort commit commit"
  assert_equal "$(jq -c 'select(.type == "aborted_transaction") | [.first_offset, .last_offset]' dumped)" "[200,301]"
  assert_contains "$(jq -c 'select(.type == "producer") | [.open_since]' dumped)" "[302]"
  assert_contains "$(jq -r .codec dumped)" zstd
}

is_watching() {
  grep -qs '^inotify' "/proc/$1"/fdinfo/*
}

is_compacted() {
  (($(klog-read "$DATA/table" | wc -l) == 11))
}

@test "klog-read agrees with Kafka's consumer on a topic that it has compacted" {
  peer create table 1 cleanup.policy=compact segment.ms=1 min.cleanable.dirty.ratio=0
  send table plain old 100
  send table txn-c dropped 100
  peer abort table txn-c
  send table plain new 105
  # The active segment is never cleaned.
  until [[ $(klog-dump --json "$(printf '%s\n' "$DATA"/table-0/*.log | tail -n 1)" | jq -s 'map(.count) | add') == 1 ]]; do
    echo end:end >lines
    peer send table plain "$PWD/lines"
  done
  wait_until is_compacted
  assert_agrees table committed 0
  assert_agrees table uncommitted 50
  assert_equal "$(words_in theirs)" "new end"
}

@test "klog-dump decodes Kafka's offset commits, and takes its live directories without an alarm" {
  peer create watched 1
  peer store watched readers 42
  klog-dump --records --json "$DATA" "$DATA/../metadata" >dumped
  assert_equal "$(jq -c '.decoded | select(.type == "offset_commit") | [.group, .topic, .offset]' dumped)" \
    '["readers","watched",42]'
  assert_equal "$(jq -r 'select(.cause == "a file that klog does not know") | .file' dumped)" ""
}

@test "writers refuse the directory while Kafka runs" {
  peer create taken 1
  wait_until test -d "$DATA/taken-0"
  local writer
  for writer in "append $DATA/taken" "append $DATA/fresh" "topic create $DATA/fresh" "topic delete $DATA/taken"; do
    # shellcheck disable=SC2086
    run klog $writer <<<record
    assert_status 1
    assert_contains "$output" "Kafka is running on $DATA"
  done
  assert_equal "$(find "$DATA" -name 'klog.*' -o -name 'fresh*')" ""
}

@test "klog places keys as the Java client does, and finds those that kcat placed elsewhere" {
  peer create keys 15
  { echo :empty && seq 999 | sed 's/.*/clé-&:java/'; } >lines
  peer send keys plain "$PWD/lines"
  klog-append own/keys --partitions 15 -K : lines
  klog-read "$DATA/keys" -F '%p %k\n' >theirs
  has_lines theirs 1000
  assert_equal "$(klog-read own/keys -F '%p %k\n')" "$(<theirs)"

  kcat -P -b "$KAFKA_ADDRESS" -t keys -K : <<<clé-1:kcat
  run klog-read "$DATA/keys" -k clé-1 -F '%s %p\n'
  assert_equal "$(cut -d ' ' -f 1 <<<"$output" | sort | xargs)" "java kcat"
  assert_equal "$(cut -d ' ' -f 2 <<<"$output" | sort -u | wc -l)" 2
}
