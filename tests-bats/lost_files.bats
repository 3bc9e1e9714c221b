#!/usr/bin/env bats
# A partition's directory or a segment that has gone missing is damage, and a repair offers a way on.
# bats file_tags=urls

load support
load topics

# one_segment_each KEY...: in the topic t, each record's value is its offset.
one_segment_each() {
  printf '%s\n' "$@" | awk '{ print $1 ":" NR - 1 }' |
    klog-append data/t -K : -c segment.bytes=100 --batch-size 1
}

lose_segment() {
  rm "$(segment data/t-0 "$1")"
}

# assert_damaged PRINTED ARGUMENT...: klog-read prints these words, and exits 3.
assert_damaged() {
  run --separate-stderr klog-read "${@:2}"
  assert_status 3 && assert_equal "${output//$'\n'/ }" "$1"
}

# A producer takes any refusal of a server's for a failure.
assert_append_refused() {
  run klog-append "$(topic)" -p 1 <<<x
  assert_status "$(on_path && echo 3 || echo 1)" && assert_contains "$output" t-1
}

@test "a missing partition stops readers and writers, and nothing makes it anew" {
  seq 6 | klog-append data/t --partitions 3
  rm -r data/t-1
  run -3 klog-read "$(topic)"
  run -3 klog-read "$(topic)" -p 1 --tail 1
  run -3 klog-read "$PLACE" -g g
  assert_damaged '1 4 3 6' "$(topic)" --skip-damaged
  assert_read '3 6' "$(topic)" -p 2
  run -3 klog-check data
  assert_contains "$output" "damage: data/t-1: the partition's directory is missing"
  assert_append_refused
  klog-topic alter data/t --partitions 4
  run -3 klog-retain data
  [[ ! -e data/t-1 && -d data/t-3 ]]
}

@test "a missing partition is not described as empty, and no commit is moved to its offset 0" {
  seq 6 | klog-append data/t --partitions 2
  klog-read data/t -g g >/dev/null
  mv data/t-1 away
  run -3 --separate-stderr klog-topic describe "$(topic)" --json
  assert_equal "$(jq .partition <<<"$output")" 0
  run -3 klog-group describe "$PLACE" g
  run -3 klog-group list "$PLACE" --json
  run -3 klog-topic trim "$(topic)" --before latest
  run -3 klog-group reset "$(topic)" g --to latest
  run -3 klog-group import "$PLACE" g <<<t,1,2
  mv away data/t-1
  assert_equal "$(klog-group export data g | xargs)" "t,0,3 t,1,3"
  assert_read '1 3 5 2 4 6' data/t
}

@test "a repair makes a lost partition anew, after the offsets that groups have read" {
  seq 6 | klog-append data/t --partitions 2
  klog-read data/t -g g >/dev/null
  rm -r data/t-1
  run -3 klog-check data --repair --dry-run
  [[ ! -e data/t-1 ]]
  run -0 klog-check data --repair
  assert_contains "$output" 'made it anew'
  klog-append "$(topic)" -p 1 <<<new
  assert_read '3:new' "$(topic)" -g g -F '%o:%s\n'
  klog-check data
}

@test "a link to a disk that is not mounted is damage until the disk is back" {
  seq 4 | klog-append data/t --partitions 2
  mv data/t-1 unmounted
  ln -s ../disk data/t-1
  run -3 klog-read "$(topic)"
  assert_append_refused
  run -3 klog-check data --repair
  assert_contains "$output" 'a link to ../disk'
  mv unmounted disk
  assert_read '1 3 2 4' "$(topic)"
}

# bats test_tags=paths
@test "such a link is damage in a topic of Kafka's too, and goes with its topic" {
  mkdir -p data/t-0
  ln -s ../disk data/t-1
  run -3 klog-read data/t
  run -3 klog-check data
  klog-topic delete data/t
  [[ ! -L data/t-1 ]]
}

# bats test_tags=paths
@test "a group whose offsets have lost their partition does not start over" {
  seq 3 | klog-append data/t
  klog-read data/t -g g >/dev/null
  klog-check data
  rm -r data/__consumer_offsets-*
  assert_damaged '' data/t -g g
  run -3 klog-check data
  klog-check data --repair
  assert_read '1 2 3' data/t -g g
}

# bats test_tags=paths
@test "partitions that an interrupted creation has not made are empty, until a writer makes them" {
  klog-topic create data/t --partitions 3
  touch data/t.grow
  rmdir data/t-{1,2}
  assert_read '' data/t
  klog-check data
  klog-append data/t -p 0 <<<a
  rmdir data/t-2
  run -3 klog-read data/t
}

@test "a missing first segment is damage for whoever would have read it" {
  one_segment_each a b c d
  lose_segment 0
  assert_damaged '' "$(topic)"
  assert_damaged '' "$(topic)" -g g
  assert_damaged '' "$(topic)" --since 1h
  assert_damaged '1 2 3' "$(topic)" --skip-damaged
  assert_read '1 2 3' "$(topic)" --from 1
  assert_read 3 "$(topic)" --tail 1
  run -3 klog-check data
  assert_contains "$output" "$(segment data/t-0) at byte 0: the file is missing (offset 0)"
  klog-check data --repair
  assert_read '1 2 3' "$(topic)"
  klog-check data
}

@test "a missing segment of a compacted log is damage, also after the next compaction" {
  klog-topic create data/t -c cleanup.policy=compact -c segment.bytes=100
  one_segment_each a b a c d e
  klog-compact data/t --roll
  assert_read '1 2 3 4 5' "$(topic)"
  lose_segment 3
  assert_damaged '1 2' "$(topic)"
  klog-topic alter data/t -c segment.bytes=1M
  klog-append data/t -K : <<<e:6
  klog-compact data/t --roll --force
  run -3 klog-read "$(topic)"
  run -3 klog-check data
  klog-check data --repair
  assert_read '1 2 4 6' "$(topic)"
}

# bats test_tags=paths
@test "a missing middle segment is reported once, and one repair settles it" {
  one_segment_each a b c d
  lose_segment 1
  run -3 --separate-stderr klog-check data
  assert_equal "${#lines[@]}" 1
  run -0 klog-check data --repair
  assert_equal "${#lines[@]}" 1
  assert_read '0 2 3' data/t
}

# bats test_tags=paths
@test "a copy misses its segments too, and none is made of a log with a hole" {
  one_segment_each a b c
  klog-replicate data copy --once
  rm "$(segment copy/t-0)"
  run -3 klog-check copy
  lose_segment 0
  run -3 klog-replicate data other --once
}

# bats test_tags=paths
@test "what retention and trim delete is not missed, even if it was lost before" {
  one_segment_each a b c d e f
  lose_segment 0
  klog-topic trim data/t --before 1
  klog-check data
  lose_segment 1
  klog-topic alter data/t -c retention.bytes=100
  klog-retain data
  klog-check data
  assert_read '4 5' data/t
}

# bats test_tags=paths
@test "a log without a manifest is taken as found, and guarded from the next append on" {
  one_segment_each a b c d
  rm data/t-0/klog.manifest
  lose_segment 0
  assert_read '1 2 3' data/t
  klog-check data
  klog-append data/t <<<4
  lose_segment 1
  run -3 klog-check data
}

# bats test_tags=paths
@test "a partition that Kafka has had is taken as found, in its directory and out of it" {
  one_segment_each a b c
  echo node.id=1 >data/meta.properties
  printf 'version: 0\ntopic_id: AAAAAAAAAAAAAAAAAAAAAQ' >data/t-0/partition.metadata
  lose_segment 0
  assert_read '1 2' data/t
  rm data/meta.properties
  assert_read '1 2' data/t
  klog-check data
}

# bats test_tags=paths
@test "klog-dump lists the segments that a log must have" {
  one_segment_each a b c
  assert_equal "$(klog-dump data/t-0/klog.manifest --json | jq -r '.base_offset // empty' | xargs)" '0 1'
}
