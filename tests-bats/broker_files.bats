#!/usr/bin/env bats
# Reading whatever brokers have left on their disks.

load support

first=00000000000000000000

# broker_partition DIRECTORY: the records 0 to 5 in two segments, without any of klog's own files.
broker_partition() {
  seq 0 2 | klog-append scratch/t -c segment.bytes=1m
  seq 3 5 | klog-append scratch/t
  local log=scratch/t-0/$first.log size
  size=$(($(stat -c %s "$log") / 2))
  mkdir -p "$1"
  head -c "$size" "$log" >"$1/$first.log"
  tail -c "$size" "$log" >"$1/00000000000000000003.log"
  rm -r scratch
}

# assert_reads TARGET VALUE...: without a word on stderr, from klog-dump either.
assert_reads() {
  run klog-read "$1"
  assert_status 0
  assert_output "${@:2}"
  run --separate-stderr klog-dump --records "$1"
  assert_status 0
  assert_equal "$stderr" ""
}

@test "every format, codec and framing reads as kafka-python reads it" {
  /usr/bin/python3 "$BATS_TEST_DIRNAME/build_batches.py" data
  local expected topic count=0
  for expected in *.expected; do
    topic=data/${expected%.expected}
    [[ -s $expected ]]
    klog-read "$topic" -F '%o %T %k %s\n' >all
    assert_same_file all "$expected"
    # Offset 8 lies in a gap inside a batch.
    klog-read "$topic" --from 8 -F '%o %T %k %s\n' >later
    assert_same_file later <(tail -n 2 "$expected")
    klog-dump "$topic" --records --json >dumped
    assert_same_file <(jq -r 'select(.type == "record") | "\(.offset) \(.timestamp) \(.key) \(.value)"' dumped) all
    count=$((count + 1))
  done
  assert_equal "$count" 18
}

@test "zeros after the active segment and its indexes are no records and no damage" {
  broker_partition data/t-0
  truncate -s 1M data/t-0/00000000000000000003.log data/t-0/00000000000000000003.index
  head -c 12000 /dev/zero >data/t-0/00000000000000000003.timeindex
  assert_reads data/t 0 1 2 3 4 5
  run klog-read data/t --from 4 --since 1h
  assert_output 4 5
}

@test "files that Kafka was cleaning or deleting are not read" {
  broker_partition data/t-0
  head -c 70 "data/t-0/$first.log" >"data/t-0/$first.log.cleaned"
  cp data/t-0/00000000000000000003.log data/t-0/00000000000000000002.log.deleted
  assert_reads data/t 0 1 2 3 4 5
}

@test "a finished swap file stands for the segments that it replaces" {
  broker_partition data/t-0
  cat data/t-0/*.log >"data/t-0/$first.log.swap"
  mv "data/t-0/$first.log" "data/t-0/$first.log.deleted"
  assert_reads data/t 0 1 2 3 4 5
}

@test "directories that Kafka does not serve are skipped, but can be read by name" {
  broker_partition data/t-0
  mkdir -m 0 data/lost+found
  local ending aside
  for ending in delete future stray; do
    aside=data/t-0.0123456789abcdef0123456789abcdef-$ending
    cp -r data/t-0 "$aside"
    assert_reads "$aside" 0 1 2 3 4 5
  done
  assert_reads data 0 1 2 3 4 5
  assert_reads data/t 0 1 2 3 4 5
  run unprivileged klog-dump data --json
  assert_status 0
  assert_equal "$(jq -s 'map(select(.type == "skipped")) | length' <<<"$output")" 4
}

@test "checkpoints with CRLF count as those with LF" {
  broker_partition data/t-0
  printf '0\r\n1\r\nt 0 4\r\n' >data/log-start-offset-checkpoint
  printf '0\r\n1\r\n7 3\r\n' >data/t-0/leader-epoch-checkpoint
  printf 'version: 0\r\ntopic_id: abc\r\n' >data/t-0/partition.metadata
  assert_reads data 4 5
  run jq -c 'select(.type != "batch") | del(.file)' < <(klog-dump data --json)
  assert_output '{"type":"checkpoint","topic":"t","partition":0,"offset":4}' \
    '{"type":"leader_epoch","leader_epoch":7,"start_offset":3}' \
    '{"type":"property","name":"topic_id","value":"abc"}' \
    '{"type":"property","name":"version","value":"0"}'
}

@test "the directories of real brokers read as an independent decoder reads them" {
  need_data kafka
  need_data ../check-kafka-dirs
  run "$KLOG_TEST_DATA/../check-kafka-dirs" "$(command -v klog-read)" "$KLOG_TEST_DATA/kafka"
  assert_status 0
}

@test "klog-dump knows every file of real brokers, raises no alarm and changes nothing" {
  need_data kafka
  cp -a "$KLOG_TEST_DATA/kafka" brokers
  fingerprint brokers >before
  local directory
  for directory in brokers/*/; do
    klog-dump --records "$directory" >>table 2>>complaints
    klog-dump --records --json "$directory" >>objects 2>>complaints
  done
  assert_equal "$(<complaints)" ""
  assert_same_file <(fingerprint brokers) before
  assert_equal "$(jq -r 'select(.cause) | .cause' objects | sort -u)" "a lock file"
  assert_equal "$(jq -r 'select(.type == "record" and (.file | test("/__consumer_offsets-"))) | .decoded.type' objects |
    sort -u | xargs)" "group_deleted group_metadata offset_commit offset_deleted"
}
