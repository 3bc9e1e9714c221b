#!/usr/bin/env bats
# Input that cannot be stored gets one message with the cause and the count, and loses nothing.
# bats file_tags=urls

load support
load topics

# assert_stops_at_line_2 CAUSE GOOD BAD ARGUMENT...
assert_stops_at_line_2() {
  local name=$((++attempts))
  printf '%s\n' "$2" "$3" "$2" >lines
  assert_refused 1 "$1" klog-append "$(topic "$name")" "${@:4}" lines
  assert_matches "$stderr" $'^klog-append: lines, line 2: [^\n]* \\(1 record stored\\)$'
  assert_equal "$(ends "$(topic "$name")")" 1
}

@test "a missing file or a directory is refused before any other file is stored" {
  echo a >good
  assert_refused 1 'missing: No such file or directory (0 records stored)' klog-append "$(topic)" good missing
  assert_refused 1 'Is a directory (0 records stored)' klog-append "$(topic)" good .
  assert_nothing_made
}

@test "a bad topic name is refused" {
  for name in 'two words' größe "$(printf '%0250d' 0)" "$(printf '%0300d' 0)"; do
    assert_refused 2 'topic' klog-append "$(topic "$name")" <<<a
  done
  assert_nothing_made
}

@test "a line without its key stops the input there" {
  assert_stops_at_line_2 "lacks the delimiter ':'" k:v v -K :
  assert_stops_at_line_2 'it has no field /id' '{"id":1}' '{"di":1}' --key-field /id
  assert_stops_at_line_2 'its field /id is null' '{"id":1}' '{"id":null}' --key-field /id
}

@test "a bad JSON line stops the input there" {
  for bad in '{"id":1' '{"id":1} x' '{"id":1}{"id":2}' '{"id":tru}' '{"id":1,}' 'text' $'{"id":"\xe9"}' \
    '{"id":"\ud800"}' '{"a":1 "id":2}' "$(printf '[%.0s' {1..5000})"; do
    assert_stops_at_line_2 'bad JSON' '{"id":1}' "$bad" --key-field /id
  done
  assert_stops_at_line_2 'leave out --json' '{"value":"a"}' '{"id":1}' --json
  assert_stops_at_line_2 'is not base64' '{"value":"a"}' '{"value_base64":"*"}' --json
  assert_stops_at_line_2 'has no partition 1' '{"value":"a","partition":0}' '{"value":"a","partition":1}' \
    --json --keep-partition
}

@test "the usual mistakes in JSON lines are named" {
  assert_stops_at_line_2 'no NaN' '{"id":1}' '{"id":NaN}' --key-field /id
  assert_stops_at_line_2 'a comma stands before' '{"id":1}' '{"id":1,}' --key-field /id
  assert_stops_at_line_2 'a comment' '{"id":1}' '// more' --key-field /id
  assert_stops_at_line_2 "jq -c '.[]'" '{"id":1}' $'[\n{"id":1}\n]' --key-field /id
}

@test "a time that is wrong or could be read in two ways stops the input there" {
  for bad in '"soon"' '"01/02/2026"' '"2026-02-30"' 20260131 '"1969-12-31T00:00:00Z"'; do
    assert_stops_at_line_2 "${bad//\"/}" '{"at":4102444800}' "{\"at\":$bad}" --time-field /at
  done
}

@test "--skip-bad names each bad line and stores the others" {
  { echo k:1 && echo none && printf 'k:%02000d\n' 0 && echo k:2; } >lines
  run -0 klog-append "$(topic)" -K : -c max.message.bytes=1000 --skip-bad -v lines
  assert_matches "$output" 'line 2: .*; skipped.*line 3: .*; skipped.*2 records stored .*, 2 skipped'
  assert_read '1 2' "$(topic)"
}

@test "a line over max.message.bytes is refused with its size and the setting to raise" {
  assert_stops_at_line_2 "2000 bytes, which is over the limit of 1000; raise the topic's max.message.bytes" \
    a "$(printf '%02000d' 0)" -c max.message.bytes=1000
  assert_stops_at_line_2 '990 bytes, 1060 in a batch' a "$(printf '%0990d' 0)" -c max.message.bytes=1000

  head -c 3M /dev/zero >large
  klog-append "$(topic)" -c max.message.bytes=4M large
  assert_read 3145728 "$(topic)" -F %S
}

@test "a line without end is refused without being held in memory" {
  assert_refused 1 'line 1: it has at least' timeout 60 prlimit --data=100000000 klog-append "$(topic)" /dev/zero
}

@test "binary input that is cut short or is something else is refused" {
  assert_refused 1 'record 2: the input ends in the middle of it' \
    klog-append "$(topic)" --length-prefixed < <(printf '\0\0\0\1a\0\0\0\5b')
  assert_refused 1 'record 1: it has 1952807028 bytes' klog-append "$(topic)" --length-prefixed <<<text
  assert_refused 1 'batch 1: ' klog-append "$(topic)" --raw < <(seq 100)
  assert_refused 1 'batch 1: the input ends' klog-append "$(topic)" --raw < <(klog-read "$(topic)" --raw | head -c -1)
  assert_refused 1 'line 2: the text is not valid UTF-16' \
    klog-append "$(topic)" < <(printf '\xff\xfeb\0\n\0\0\xd8x\0\n\0')
  assert_read 'a b' "$(topic)"
}

# bats test_tags=paths
@test "a batch that claims more than the limit is refused" {
  mkdir -p data/claim-0
  { printf '\0\0\0\0\0\0\0\0\x7f\0\0\0\0\0\0\0\2' && head -c 100 /dev/zero; } >"$(segment data/claim-0)"
  assert_refused 1 '128' klog-append "$(topic)" --raw data/claim-0/*.log
  assert_refused 3 '128' klog-read data/claim
}

# bats test_tags=paths
@test "a batch that inflates to more than the limit is refused, under each codec" {
  for codec in gzip snappy lz4 zstd; do
    kafka_python inflating_batch "$codec" 129 >"$(segment .)"
    assert_refused 1 'limit of 128' klog-append "$(topic)" --raw "$(segment .)"
    assert_refused 3 'limit of 128' klog-read "$(segment .)"
  done
  assert_equal "$(ends "$(topic)")" 0
}

@test "a message cannot drive the terminal" {
  assert_refused 1 'bad\x1b[2J' klog-append "$(topic)" $'bad\e[2J'
}
