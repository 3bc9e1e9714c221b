#!/usr/bin/env bats

load support
load damage

FIRST=00000000000000000000

# Nine batches of one record, "value-0" to "value-8", 75 bytes each.
fill() {
  local number
  for number in {0..8}; do
    klog-append "$@" <<<"value-$number"
  done
}

@test "a sound directory is checked in silence, and an empty one is remarked on" {
  fill data/t
  run klog-check data
  assert_status 0
  assert_output ""
  run klog-check data -v
  assert_output "klog-check: checked 1 partition"
  mkdir empty
  run klog-check empty
  assert_contains "$output" "no topic to check"
}

@test "damage is named by file, byte and offsets, and the other partitions are still checked" {
  fill data/t --partitions 3 -p 0
  fill data/t -p 2
  flip_text data/t-0/$FIRST.log value-2
  flip_text data/t-2/$FIRST.log value-8
  run --separate-stderr klog-check data
  assert_status 3
  assert_output "damage: data/t-0/$FIRST.log at byte 150: the batch's CRC does not match (offset 2)" \
    "damage: data/t-2/$FIRST.log at byte 600: the batch's CRC does not match (offset 8)"
  assert_equal "$(klog-check data/t-0 --json | jq -c '[.severity, .partition, .position, .bytes, .first_offset, .last_offset, .remedy]')" \
    '["damage",0,150,75,2,2,"cut_out"]'
  run klog-check data/t-0/$FIRST.log
  assert_status 3
  run klog-check data/t-1
  assert_status 0
}

@test "a dry run changes nothing, and a repair keeps what --skip-damaged reads" {
  fill data/t
  flip_text data/t-0/$FIRST.log value-2
  flip_text data/t-0/$FIRST.log value-8
  run -3 --separate-stderr klog-read data/t --skip-damaged --json
  local salvaged=$output before
  before=$(fingerprint data)
  run -3 klog-check data --repair --dry-run
  assert_contains "$output" "a repair would move the bytes aside"
  assert_equal "$(fingerprint data)" "$before"

  run -0 klog-check data --repair
  assert_contains "$output" "(offset 2); moved the bytes aside (kept in data/t-0/klog.aside.$FIRST.150.1)"
  assert_equal "$(klog-read data/t --json)" "$salvaged"
  run -0 klog-check data
  assert_output ""
  assert_equal "$(klog-append data/t --print-offsets <<<next)" $'0\t9'
}

@test "--quarantine takes the bad bytes, and must lie outside the log directory" {
  fill data/t
  flip_text data/t-0/$FIRST.log value-2
  run -2 klog-check data --repair --quarantine data/bad
  run -0 klog-check data --repair --quarantine spare/bad
  assert_equal "$(find . -name 'klog.aside.*')" "./spare/bad/t-0/klog.aside.$FIRST.150.1"
}

@test "a closed pipe neither stops a repair nor hides damage" {
  fill data/t
  flip_text data/t-0/$FIRST.log value-2
  exec {closed}> >(:)
  wait "$!"
  run -3 bash -c "klog-check data >&$closed"
  run -0 bash -c "klog-check data --repair >&$closed"
  run -0 klog-check data
}

@test "what can only be read is not repaired, and an index is not taken for a log" {
  fill data/t
  cp -r data/t-0 saved
  run -0 klog-check saved
  run -2 klog-check saved --repair
  run -2 klog-check data/t-0/$FIRST.log --repair
  run -2 klog-check data/t-0/$FIRST.index
}

@test "the directories of real brokers give no alarm, and keep every byte" {
  need_data kafka
  local directory before
  cp -r "$KLOG_TEST_DATA/kafka" samples
  before=$(fingerprint samples)
  for directory in samples/*/; do
    run klog-check "$directory"
    assert_equal "$directory $status $output" "$directory 0 "
    run -0 klog-check "$directory" --repair
    run -0 klog-index dump "$directory"
  done
  assert_equal "$(fingerprint samples)" "$before"
}

@test "old message formats keep their records through a repair" {
  need_data kafka
  cp -r "$KLOG_TEST_DATA/kafka/v0-fetched" "$KLOG_TEST_DATA/kafka/v1-2016" .
  chmod -R u+w .
  flip_byte v0-fetched/none_0821-0/$FIRST.log 3000
  flip_byte v1-2016/foo-0/$FIRST.log 3000
  run -3 --separate-stderr klog-read v0-fetched v1-2016 --skip-damaged --json
  klog-check v0-fetched --repair
  klog-check v1-2016 --repair
  assert_equal "$(klog-read v0-fetched v1-2016 --json)" "$output"
}

@test "a read-only copy of a live broker's directory, with all its leftovers, gives no alarm" {
  seq 20000 | klog-append data/t --batch-size 1K -c segment.bytes=100K
  rm data/t.topic data/t-0/klog.*
  local logs=(data/t-0/*.log) tag=0123456789abcdef0123456789abcdef ending before
  truncate --size=10485760 "${logs[-1]%.log}.index"
  truncate --size=10485756 "${logs[-1]%.log}.timeindex"
  truncate --size=1M "${logs[-1]}"
  cp "${logs[0]}" "${logs[0]}.swap"
  head -c 100 "${logs[1]}" >"${logs[1]}.cleaned"
  echo junk >"${logs[1]}.deleted"
  for ending in delete future stray; do
    mkdir "data/t-0.$tag-$ending"
    echo junk >"data/t-0.$tag-$ending/$FIRST.log"
  done
  mkdir data/lost+found
  printf 'version=0\r\nbroker.id=1\r\n' >data/meta.properties
  printf '0\r\n2\r\nt 0 5\r\nabsent 3 99\r\n' | tee data/{recovery-point,replication,cleaner}-offset-checkpoint
  printf '0\r\n1\r\n0 0\r\n' >data/t-0/leader-epoch-checkpoint
  chmod -R a=rX data
  chmod a= data/lost+found
  before=$(fingerprint data)

  run unprivileged klog-check data
  assert_status 0
  assert_output ""
  run -0 unprivileged klog-index dump data
  run -0 unprivileged klog-check data -v
  assert_contains "$output" "note: data/lost+found: Kafka does not start"
  assert_equal "$(fingerprint data)" "$before"
}

@test "damaged checkpoints are set aside, and what cannot be repaired keeps the status at 3" {
  fill data/t
  echo 'version=0' >data/meta.properties
  head -c 30 /dev/zero >data/replication-offset-checkpoint
  : >data/t-0/leader-epoch-checkpoint
  echo junk >data/t-0/00000000000000000009.snapshot
  run -3 klog-check data --repair
  assert_contains "$output" "data/meta.properties: it names no node.id or broker.id; klog cannot repair this"
  [[ ! -e data/replication-offset-checkpoint && ! -e data/t-0/00000000000000000009.snapshot ]]
  assert_equal "$(<data/t-0/klog.aside.00000000000000000009.snapshot.1)" junk
  echo 'broker.id=1' >>data/meta.properties
  run -0 klog-check data
}

@test "a topic whose file is damaged still has its partitions checked" {
  fill data/t
  echo junk >data/t.topic
  flip_text data/t-0/$FIRST.log value-2
  run -3 klog-check data
  assert_contains "$output" data/t.topic
  assert_contains "$output" "(offset 2)"
}

@test "a file with offsets that no index can span is read, reported and split" {
  klog-append source/t <<<near
  klog-append source/t <<<far
  mkdir -p data/t-0
  cp source/t-0/$FIRST.log data/t-0/
  printf '\x80\x00\x00\x05' | dd of=data/t-0/$FIRST.log bs=1 seek=76 conv=notrunc status=none
  assert_equal "$(klog-read data/t -F '%o %s\n')" $'0 near\n2147483653 far'
  run -3 klog-check data
  run -0 klog-check data --repair
  [[ -s data/t-0/00000000002147483653.log ]]
  assert_equal "$(klog-read data/t -F '%o %s\n')" $'0 near\n2147483653 far'
  run -0 klog-check data
}

@test "a segment is repaired on a disk that has no room for a copy of it" {
  mount_small_disk disk 8m
  seq 450000 | klog-append disk/t --batch-size 16K
  flip_byte disk/t-0/$FIRST.log 100000
  klog-read disk/t --skip-damaged >salvaged || true
  (($(df --output=avail --block-size=1 disk | tail -n 1) < $(stat --format=%s disk/t-0/$FIRST.log) / 2))
  run -0 klog-check disk --repair
  klog-read disk/t | cmp - salvaged
  run -0 klog-check disk
}

@test "checks and a repair beside a writer raise no false alarm and cost it no record" {
  fill data/t -c segment.bytes=256K
  mkfifo input
  background klog-append data/t input --batch-size 1K
  local writer=$! round
  exec {feed}>input
  for round in {0..19}; do
    seq $((round * 10000 + 1)) $((round * 10000 + 10000)) >&"$feed"
    if ((round == 1)); then
      flip_text data/t-0/$FIRST.log value-2
      run -0 klog-check data --repair
    fi
    ((round % 5 != 2)) || klog-index rebuild data
    run klog-check data
    assert_equal "$status $output" "0 "
  done
  exec {feed}>&-
  wait "$writer"
  klog-read data/t --from 9 | cmp - <(seq 200000)
  run -0 klog-check data
}

@test "checks beside compaction and retention raise no false alarm" {
  churn() {
    for _ in {1..15}; do
      seq 6000 | awk '{ print $1 % 500 ":" $1 }' | klog-append data/t -K : --batch-size 1K
      klog-compact data/t --force
      klog-retain data/t --max-size 40K
    done
    touch finished
  }
  klog-topic create data/t -c segment.bytes=16K -c cleanup.policy=compact,delete
  background churn
  local worker=$!
  while [[ ! -e finished ]] && kill -0 "$worker" 2>/dev/null; do
    run klog-check data
    assert_equal "$status $output" "0 "
  done
  wait "$worker"
}
