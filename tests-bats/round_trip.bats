#!/usr/bin/env bats
# What goes in comes out, under each codec, and an independent decoder agrees.
# bats file_tags=urls

load support
load topics

readonly codecs=(none gzip snappy lz4 zstd)

# assert_round_trips FILE
assert_round_trips() {
  local codec
  # sed's "a" ends the last line, if nothing else does.
  # shellcheck disable=SC1003,SC2016
  sed '$a\' "$1" >exact
  sed 's/\r$//' exact >text
  for codec in "${codecs[@]}"; do
    klog-append "$(topic "${1##*/}.$codec.exact")" -z "$codec" -D '\n' "$1"
    klog-read "$(topic "${1##*/}.$codec.exact")" | cmp - exact
    klog-append "$(topic "${1##*/}.$codec.text")" -z "$codec" <"$1"
    klog-read "$(topic "${1##*/}.$codec.text")" | cmp - text
  done
}

@test "real logs come back byte for byte under each codec" {
  need_data loghub
  for name in HDFS Spark Windows; do
    assert_round_trips "$KLOG_TEST_DATA/loghub/${name}_2k.log"
  done
}

@test "generated logs come back byte for byte under each codec" {
  log_lines 5000 | sed '1~3s/$/\r/' | head -c -1 >generated
  assert_round_trips generated
}

@test "python3-kafka decodes what klog wrote under each codec" {
  log_lines 600 | jq -Rc '(input_line_number) as $n | {
    offset: ($n - 1), timestamp: (4102444800000 + $n * 7919 % 1000),
    key: [null, "", "clé \($n)"][$n % 3], value: [., ., ., "", null][$n % 5],
    headers: [{key: "h", value: "\($n)"}, {key: "h", value: null}][:$n % 4]}' >records
  for codec in "${codecs[@]}"; do
    klog-append "$(topic "$codec")" --json -z "$codec" --linger 1h -c segment.bytes=40K records
    kafka_python decode "data/$codec-0"/*.log | diff - records
  done
  assert_equal "$(kafka_python codecs data/{none,gzip,snappy,lz4,zstd}-0/*.log | uniq | xargs)" "${codecs[*]}"
}

@test "a higher level compresses better" {
  log_lines 1000 >lines
  for levels in gzip:1,gzip:9 lz4:1,lz4:12 zstd:-5,zstd:9; do
    klog-append "$PLACE/low.${levels%%:*}" -z "${levels%,*}" --linger 1h lines
    klog-append "$PLACE/high.${levels%%:*}" -z "${levels#*,}" --linger 1h lines
    (($(klog-read "$PLACE/high.${levels%%:*}" --raw | wc -c) * 100 <
      $(klog-read "$PLACE/low.${levels%%:*}" --raw | wc -c) * 95))
  done
}

@test "snappy is framed as Java frames it, with big-endian versions" {
  seq 1000 | klog-append "$(topic)" -z snappy
  assert_equal "$(od -An -tx1 -j 61 -N 16 data/t-0/*.log | xargs)" '82 53 4e 41 50 50 59 00 00 00 00 01 00 00 00 01'
}

# bats test_tags=paths
@test "snappy is read raw, in several framed blocks, and with little-endian versions" {
  for framing in raw big little; do
    seq 1000 | kafka_python snappy_batch "$framing" >"$(segment .)"
    klog-read "$(segment .)" | cmp - <(seq 1000)
  done
}

# bats test_tags=paths
@test "scripts/demo runs the main job on a file" {
  # A copy of the scripts, whose build step does nothing, so that no test waits for a compiler.
  cp -r "$KLOG_ROOT/scripts" .
  ln -sf /bin/true scripts/build
  ln -s "$KLOG_ROOT/build" .
  seq -f 'line %g' 10 >"my \$file"
  mkdir scratch
  TMPDIR=$PWD/scratch run -0 scripts/demo "my \$file"
  assert_contains "$output" $'--tail 3\nline 8\nline 9\nline 10\n'
  assert_contains "$output" $'cat alerts.txt\nWARN demo: a follower sees this line at once\n'
  rmdir scratch
}
