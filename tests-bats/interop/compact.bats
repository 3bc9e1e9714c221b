#!/usr/bin/env bats
# klog-compact against Kafka's cleaner.

load kafka

# ask_peer: obeys the commands on stdin, written with spaces. See Peer.java.
ask_peer() {
  assert_equal "$(tr ' ' '\t' | kafka java "$BATS_TEST_DIRNAME/Peer.java" "$KAFKA_ADDRESS" | sort -u)" ok
}

# updates WORD FIRST_KEY LAST_KEY: 200 random ones.
updates() {
  awk -v word="$1" -v first="$2" -v last="$3" \
    'BEGIN { srand(first); while (i++ < 200) printf "k%d:%s-%d\n", first + rand() * (last - first), word, i }'
}

has_cleaned_up_to() {
  grep -qsx "theirs 0 $1" kafka/data/cleaner-offset-checkpoint
}

@test "Kafka serves what klog compacted, and its cleaner keeps the same records from the same input" {
  start_kafka
  updates plain 0 100 >plain.txt
  updates committed 50 150 >committed.txt
  updates aborted 1 200 >aborted.txt
  updates again 100 200 >again.txt
  ask_peer <<COMMANDS
create theirs 1 segment.ms=1 min.cleanable.dirty.ratio=0
create ours 1
send theirs plain plain.txt
send theirs txn-a committed.txt
send theirs txn-b aborted.txt
commit theirs txn-a
abort theirs txn-b
send theirs txn-b again.txt
commit theirs txn-b
COMMANDS
  stop_kafka

  local codec first=140 end level
  for codec in none gzip snappy lz4 zstd; do
    { updates "$codec" "$first" $((first + 60)) && echo "k$((first - 100)):"; } |
      klog-append kafka/data/theirs -K : -Z -z "$codec" --batch-size 1k
    first=$((first + 20))
  done
  end=$(klog-topic describe kafka/data/theirs --json | jq .end)
  cp kafka/data/theirs-0/{0*,leader-epoch-checkpoint} kafka/data/ours-0/
  klog-compact kafka/data/ours --roll --force
  [[ -s kafka/data/ours-0/00000000000000000000.txnindex ]]
  run kafka dump-log --files "$(printf '%s,' kafka/data/ours-0/00000000000000000000.{index,timeindex})"
  assert_status 0
  [[ $output != *Mismatch* && $output != *"out of order"* ]]

  start_kafka log.cleaner.backoff.ms=100 log.initial.task.delay.ms=0
  kcat -P -b "$KAFKA_ADDRESS" -t theirs -k last <<<"closes the segment"
  kafka_client configs --alter --topic theirs --add-config cleanup.policy=compact
  wait_until has_cleaned_up_to "$end"
  ask_peer <<COMMANDS
consume theirs committed 0 theirs.committed
consume theirs uncommitted 0 theirs.uncommitted
consume ours committed 0 ours.committed
consume ours uncommitted 0 ours.uncommitted
COMMANDS
  for level in committed uncommitted; do
    assert_equal "$(<"ours.$level")" "$(head -n -1 "theirs.$level")"
  done
  assert_equal "$(cut -d ' ' -f 4 ours.uncommitted | cut -d - -f 1 | sort -u | xargs)" \
    "again committed gzip lz4 none null plain snappy zstd"
  assert_equal "$(cut -d ' ' -f 3 ours.committed | sort | uniq -d)" ""

  # One batch a fetch, so that a batch that has lost its last records must lead on by itself.
  run timeout 60 kcat -C -b "$KAFKA_ADDRESS" -t ours -e -q -f '%o\n' -X fetch.message.max.bytes=1
  assert_output "$(cut -d ' ' -f 1 ours.committed)"
}
