#!/usr/bin/env bats

load support
load damage

FIRST=00000000000000000000

# Batches of one record and 69 bytes, at offsets 0 to 5 and seconds 100 to 105, four to a segment.
setup() {
  enter_test
  local number
  klog-topic create data/t -c index.interval.bytes=0 -c segment.bytes=300 -c retention.ms=-1
  for number in {0..5}; do
    klog-append data/t --timestamp "@10$number" <<<"$number"
  done
}

@test "dump prints the entries of one index, of a segment or of a partition" {
  assert_equal "$(klog-index dump data/t-0/$FIRST.index --json | jq -c '[.offset, .position]')" $'[1,69]\n[2,138]\n[3,207]'
  assert_equal "$(klog-index dump data/t-0/$FIRST.log --json | jq -r .type | uniq)" $'offset_index\ntime_index'
  assert_equal "$(klog-index dump data/t --json | jq 'select(.type == "time_index").offset' | xargs)" "1 2 3 5"
  truncate --size=-1 data/t-0/$FIRST.index
  run -3 klog-index dump data/t
  run -2 klog-index dump data/t.topic
}

@test "lookup finds the file and byte of an offset or a time, even with a wrong index" {
  flip_byte data/t-0/$FIRST.index 15
  assert_equal "$(klog-index lookup data/t --offset 2 --json | jq -c '[.offset, .timestamp, .position, .file]')" \
    "[2,102000,138,\"data/t-0/$FIRST.log\"]"
  assert_equal "$(klog-index lookup data/t --time @105 --json | jq -c '[.offset, .position]')" "[5,69]"
  assert_equal "$(klog-index lookup data/t --offset 6 --json | jq .offset)" null
  run -2 klog-index lookup data/t
  run -2 klog-index lookup data/t --offset 1 --time @100
}

@test "rebuild restores missing and wrong indexes byte for byte" {
  local before
  before=$(cksum data/t-0/*index)
  rm data/t-0/*.timeindex
  echo 'junk, junk, junk' | tee data/t-0/*.index
  run -3 klog-check data
  run -0 klog-index rebuild data/t
  assert_output ""
  assert_equal "$(cksum data/t-0/*index)" "$before"
}

@test "rebuild leaves a damaged segment to klog-check, and does the others" {
  rm data/t-0/*index
  flip_byte data/t-0/$FIRST.log 100
  run -3 klog-index rebuild data/t
  assert_contains "$output" "run klog-check --repair"
  assert_equal "$(cd data/t-0 && echo *.index)" 00000000000000000004.index
}
