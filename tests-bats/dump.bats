#!/usr/bin/env bats

load support

log=data/t-0/00000000000000000000.log

# Three batches of 77 bytes, with the offsets 0-1, 2-3 and 4-5.
three_batches() {
  local pair
  for pair in 'a\nb' 'c\nd' 'e\nf'; do
    printf '%b' "$pair" | klog-append data/t --linger 1m --timestamp @4000000000 -c index.interval.bytes=1
  done
}

# overwrite FILE POSITION BYTES
overwrite() {
  printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# dumped FILTER ARGUMENT...: runs klog-dump --json, and leaves in $output what jq makes of it.
dumped() {
  run --separate-stderr klog-dump --json "${@:2}"
  output=$(jq -cr "$1" <<<"$output")
}

@test "a segment is a table of batches that fits 80 columns" {
  three_batches
  run klog-dump "$log"
  assert_output "$log:" \
    "  POSITION BASE-OFFSET LAST-OFFSET COUNT   BYTES CODEC  MAX-TIMESTAMP" \
    "         0           0           1     2      77 none   2096-10-02T07:06:40.000Z" \
    "        77           2           3     2      77 none   2096-10-02T07:06:40.000Z" \
    "       154           4           5     2      77 none   2096-10-02T07:06:40.000Z"
  (($(klog-dump --records data | wc -L) <= 80))
}

@test "bytes that would drive a terminal are escaped in the table and kept in JSON" {
  printf 'k\033[2J:\377\r\302\233x' | klog-append data/t --linger 1m -K : -D '\0' -H $'h\a=\e]0;' --timestamp @4000000000
  touch $'data/t-0/\e[31m'
  run klog-dump --records data
  assert_contains "$output" '  | 0 2096-10-02T07:06:40.000Z key="k\x1b[2J" header:h\x07="\x1b]0;" value="\xff\r\xc2\x9bx"'
  assert_equal "$(tr -d ' -~\n' <<<"$output")" ""
  dumped 'select(.type == "record") | [.key, .value_base64]' --records data
  assert_output '["k\u001b[2J","/w3Cm3g="]'
}

@test "a target may be a topic, a partition, several files, or the topics that match" {
  seq 12 | klog-append data/a --partitions 11
  echo x | klog-append data/b
  local directories='select(.type == "batch") | .file | split("/")[1]'
  dumped "$directories" data/a
  assert_output a-{0..10}
  dumped "$directories" data/b-0 data/a-3/*
  assert_output b-0 a-3
  dumped '.file' data --topics 'b'
  assert_equal "$(cut -d / -f 2 <<<"$output" | uniq | xargs)" "b.topic b-0"
}

@test "indexes and klog's own files show their entries" {
  three_batches
  dumped 'select(.type | endswith("index")) | del(.file)' data/t
  assert_output '{"type":"offset_index","offset":3,"position":77}' \
    '{"type":"offset_index","offset":5,"position":154}' \
    '{"type":"time_index","timestamp":4000000000000,"offset":1}'
  dumped 'select(.name | IN("partitions", "synced.next_offset", "role")) | .value' data/t
  assert_output 1 6 leader
}

@test "the marks of a doubt and of an unfinished deletion are known files" {
  three_batches
  touch data/t-0/klog.doubt
  cp data/t.topic data/old.gone
  run -0 klog-dump data
  assert_contains "$output" old.gone
  [[ $output != *'does not know'* ]]
}

@test "damage is named and passed, with exit status 3" {
  three_batches
  overwrite "$log" 150 X
  dumped '[.type, .position, .bytes]' "$log"
  assert_status 3
  assert_output '["batch",0,77]' '["damage",77,77]' '["batch",154,77]'
  assert_equal "$stderr" "klog-dump: $log at byte 77: the batch's CRC does not match (offsets 2 to 3)"
}

@test "a write cut short is no damage, but a synced or closed segment cut short is" {
  three_batches
  cp -r data whole
  head -c 30 "whole/t-0/${log##*/}" >>"$log"
  dumped 'select(.cause) | [.type, .position]' "$log"
  assert_status 0
  assert_output '["unparsed",231]'

  truncate -s 154 "$log"
  run klog-dump "$log"
  assert_status 3
  assert_contains "$output" "offsets 4 to 5"

  rm whole/t-0/klog.*
  touch whole/t-0/00000000000000000006.log
  truncate -s 200 "whole/t-0/${log##*/}"
  run klog-dump whole/t-0
  assert_status 3
}

@test "a source's checkpoint shows how far its file is stored" {
  printf 'one\ntwo\n' >app.log
  klog-append data/t --source 'web 1' app.log
  dumped 'select(.name == "name" or .name == "file_name") | .value' data/t-0/klog.source.web%201
  assert_output 'web 1' app.log
  dumped 'select(.type == "source_file") | [.inode, .position, .items]' data
  assert_status 0
  assert_output "[$(stat -c %i app.log),8,2]"
}

@test "one bad file of any kind hides no other" {
  three_batches
  local bad
  for bad in t.topic recovery-point-offset-checkpoint \
    t-0/{klog.state,klog.source.s,leader-epoch-checkpoint,partition.metadata} \
    t-0/00000000000000000000.{index,timeindex,txnindex,snapshot}; do
    rm -rf copy && cp -r data copy
    yes junk | head -c 101 >"copy/$bad"
    dumped 'select(.type == "batch") | .last_offset' copy
    assert_status 3
    assert_output 1 3 5
    assert_equal "$(grep -vc "copy/$bad" <<<"$stderr")" 0
  done
}

@test "a file that may not be read, or that a newer klog wrote, is named and passed, with exit status 1" {
  three_batches
  chmod 0 data/t-0/*.index
  sed -i s/version=1/version=99/ data/t.topic
  run --separate-stderr unprivileged klog-dump data
  assert_status 1
  assert_contains "$stderr" ".index: Permission denied"
  assert_contains "$stderr" "data/t.topic: a newer klog wrote this"
  assert_contains "$output" "154"
}

@test "side files and half-cleaned segments show their batches without an alarm" {
  three_batches
  tail -c 100 "$log" >data/t-0/klog.aside.00000000000000000000.131.1
  head -c 100 "$log" >"$log.cleaned"
  dumped '[.type, .position]' "$log.cleaned" data/t-0/klog.aside.*
  assert_status 0
  assert_output '["batch",0]' '["unparsed",77]' '["unparsed",0]' '["batch",23]'
}

@test "a copy is read by its ending, or else as a segment" {
  three_batches
  cp "$log" evidence
  cp data/t-0/*.index evidence.index
  dumped '.type' evidence evidence.index
  assert_output batch batch batch offset_index offset_index
}

@test "offset commits are decoded, in their topic or on request, and bad ones are damage" {
  printf '\0\1\0\1g\0\1t\0\0\0\2|\0\3\0\0\0\0\0\0\0\52\0\0\0\5\0\0\0\0\0\0\0\0\0\1' | klog-append data/t --linger 1m -K '|' -D ';'
  dumped 'select(.decoded) | .decoded' --records --offsets-topic "$log"
  assert_output '{"type":"offset_commit","group":"g","topic":"t","partition":2,"offset":42,"leader_epoch":5,"metadata":"","commit_time":1,"expiry_time":-1}'

  printf '\0\1\0\77g|value;\0\2\0\1g|' | klog-append data/t --linger 1m -K '|' -D ';' -Z
  mv data/t-0 __consumer_offsets-7
  dumped 'select(.type == "record") | .decoded.type' --records __consumer_offsets-7
  assert_status 3
  assert_output offset_commit null group_deleted
}

@test "a read-only copy of a live partition with padded indexes is dumped without an alarm or a change" {
  three_batches
  truncate -s 10485760 data/t-0/*.index
  truncate -s 10485756 data/t-0/*.timeindex
  chmod -R a-w data
  fingerprint data >before
  run --separate-stderr unprivileged klog-dump data --records
  assert_status 0
  assert_equal "$stderr" ""
  assert_contains "$output" "(zeros: 10485744 bytes at byte 16)"
  assert_same_file <(fingerprint data) before
}

@test "a partition that is being written raises no alarm" {
  klog-topic create data/t -c segment.bytes=1m
  write_slowly() { while seq 20000; do :; done | klog-append data/t --batch-size 64k --sync batch; }
  background write_slowly
  wait_until test -s "$log"
  for _ in {1..15}; do
    klog-dump data >/dev/null
  done
}

@test "a full disk under stdout ends the dump with one message" {
  seq 100000 | klog-append data/t
  run bash -c 'klog-dump --records data data >/dev/full'
  assert_status 1
  assert_output "klog-dump: cannot write to standard output: No space left on device"
}

@test "a group's roster shows who owns which partition" {
  seq 2 | klog-append data/t --partitions 2
  background klog-read data/t -f -g 'night shift' >seen
  wait_until has_lines seen 2
  dumped 'select(.type == "member") | [.group, .owned[].partition]' data
  assert_status 0
  assert_output '["night shift",0,1]'
}
