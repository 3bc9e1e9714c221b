#!/usr/bin/env bats
# Which limit holds where flags, settings, groups and servers meet, and what retention must spare.

load support
load server
load topics

# two_segments TOPIC [OPTION...]: the record "old" is 30 days old, and "new" has a segment of its own.
two_segments() {
  klog-append "data/$1" -c segment.bytes=100 --timestamp 30d "${@:2}" <<<old 2>/dev/null
  klog-append "data/$1" -c segment.bytes=100 "${@:2}" <<<new
}

# firsts TOPIC...: the first record of each, or "-".
firsts() {
  local name
  for name; do klog-read "data/$name" -n 1 | grep . || echo -; done | xargs
}

firsts_are() {
  [[ $(firsts "${@:2}") == "$1" ]]
}

hand_to_kafka() {
  rm -f data/*.topic data/klog.* data/*/klog.* data/.lock
  touch data/meta.properties
}

side_files() {
  find data -name 'klog.aside.*' | wc -l
}

# repair_first_batch TOPIC [BYTE]: damages its first batch, which a repair then moves to a side file.
repair_first_batch() {
  printf X | dd of="$(segment "data/$1-0")" bs=1 seek="${2-68}" conv=notrunc status=none
  klog-check "data/$1" --repair >/dev/null 2>&1 || true
}

@test "on a directory a topic's own limits hold, and flags replace what it inherits" {
  two_segments forever -c retention.ms=-1
  two_segments longer -c retention.ms=60d
  two_segments shorter -c retention.ms=1d
  two_segments plain
  klog-topic alter data --defaults -c retention.ms=10d
  klog-retain data --max-age 90d
  assert_equal "$(firsts forever longer shorter plain)" 'old old new old'
  klog-topic alter data --defaults -c retention.ms=90d
  klog-retain data --topics '.*' --max-age 14d
  assert_equal "$(firsts forever longer plain)" 'old old new'
}

@test "--max-size spares a topic with a size of its own" {
  two_segments unlimited -c retention.bytes=-1
  two_segments large -c retention.bytes=1G
  two_segments plain
  klog-retain data --max-size 1
  assert_equal "$(firsts unlimited large plain)" 'old old new'
}

@test "a flag wins on a named topic or partition" {
  two_segments a -c retention.ms=-1
  two_segments b -c retention.ms=-1
  two_segments c -c retention.bytes=1G
  klog-retain data/a --max-age 14d
  klog-retain data/b-0 --total-size 100
  klog-retain data/c --max-size 1
  assert_equal "$(firsts a b c)" 'new new new'
}

@test "size flags apply the age that somebody has set, and never the built-in one" {
  for flag in --max-size --total-size; do
    rm -rf data
    two_segments own -c retention.ms=1d
    two_segments plain
    touch -d '30 days ago' "$(segment data/plain-0)"
    klog-retain data "$flag" 1G
    assert_equal "$(firsts own plain)" 'new old'
    klog-topic alter data --defaults -c retention.ms=1d
    klog-retain data "$flag" 1G
    assert_equal "$(firsts plain)" new
  done
}

@test "a budget spares a topic that is kept for ever, and says so when that makes it miss" {
  two_segments ledger -c retention.ms=-1
  two_segments web
  assert_refused 4 'in topics with retention.ms=-1' klog-retain data --total-size 1
  assert_equal "$(firsts ledger web)" 'old new'
}

@test "flags apply to a copy that holds back its source's retention" {
  two_segments t -c retention.ms=7d
  klog-replicate data backup --once
  klog-retain backup --max-age 14d
  assert_read new backup/t
}

@test "the built-in 7 days count from the write too, and a chosen limit does not" {
  two_segments import
  two_segments chosen -c retention.ms=7d
  klog-retain data
  assert_equal "$(firsts import chosen)" 'old new'
  touch -d '6 days ago' "$(segment data/import-0)"
  assert_contains "$(klog-retain data/import --dry-run)" 'written 6d ago, of 7d allowed'
  touch -d '8 days ago' "$(segment data/import-0)"
  klog-retain data
  assert_equal "$(firsts import)" new
}

@test "in Kafka's directory flags spare topics with signs of compaction, unless they are named" {
  local name
  for name in keyed listed app-store-changelog; do two_segments "$name" -k key; done
  two_segments keyless
  two_segments tombstone -k key
  klog-append data/tombstone --json <<<'{"key":"other","value":null}'
  # Only records that are too young to go show that it has been compacted.
  klog-topic create data/gaps -c cleanup.policy=compact -c segment.bytes=100
  klog-append data/gaps -k first --timestamp 30d <<<old
  printf 'b:1\nb:2\n' | klog-append data/gaps -K :
  klog-compact data/gaps --roll --force
  hand_to_kafka
  printf '0\n1\nlisted 0 1\n' >data/cleaner-offset-checkpoint

  run klog-retain data --max-age 14d -v
  assert_status 0
  assert_contains "$output" 'skipped gaps: Kafka seems to compact it'
  assert_equal "$(firsts keyed keyless listed app-store-changelog tombstone gaps)" 'new new old old old old'
  run -4 klog-retain data --total-size 1
  assert_equal "$(firsts listed app-store-changelog tombstone gaps)" 'old old old old'
  klog-retain data/listed --max-age 14d
  assert_equal "$(firsts listed)" new
}

@test "retention.keep.unread holds against settings and flags, with any name of a group" {
  local odd='night shift, #2'
  two_segments t -c retention.ms=1d -c 'retention.keep.unread=billing,night shift%2C #2'
  klog-read data/t -g billing >/dev/null
  klog-retain data
  klog-retain data/t --max-size 0
  assert_equal "$(firsts t) $(klog-topic du data/t --json | jq -r .reason)" 'old unread'
  klog-read data/t -g "$odd" -n 1 >/dev/null
  klog-retain data/t --max-size 0
  assert_equal "$(firsts t)" new
}

@test "a server obeys retention.keep.unread" {
  two_segments guarded -c retention.ms=1d -c retention.keep.unread=billing
  two_segments plain -c retention.ms=1d
  start_server data --maintain 50ms
  wait_until firsts_are new plain
  assert_equal "$(firsts guarded)" old
  klog-read "$KAFKA_URL/guarded" -g billing -n 1
  wait_until firsts_are new guarded
}

@test "--keep-unread exits 4 where a server would undo it, and prints the command that stores it" {
  klog-append data/set -c retention.ms=1d <<<new
  klog-append data/plain <<<new
  klog-read data -g billing >/dev/null
  klog-retain data --keep-unread billing
  start_server data --maintain never
  klog-retain data --keep-unread billing
  stop_server

  start_server data --maintain 1h
  assert_refused 4 'retention.keep.unread=billing' klog-retain data/plain --keep-unread billing
  stop_server

  start_server data
  klog-retain data/plain --keep-unread billing
  run -4 klog-retain data --keep-unread billing
  eval "${output#*run: }"
  klog-retain data --keep-unread billing
}

@test "a side file expires with its records, and a dry run lists it" {
  klog-append data/t -c retention.ms=60d --timestamp 30d <<<secret
  klog-append data/t <<<new
  repair_first_batch t
  klog-retain data
  assert_equal "$(side_files)" 1
  klog-topic alter data/t -c retention.ms=1d
  assert_matches "$(klog-retain data --dry-run --json | jq -r 'select(.action == "delete") | .segment')" klog.aside
  assert_equal "$(side_files)" 1
  klog-retain data
  assert_equal "$(side_files) $(firsts t)" '0 new'
}

@test "a side file goes with its offsets, by size or by a trim" {
  for name in size trim; do
    printf '%s\n' a b c | klog-append "data/$name" --batch-size 1 -c retention.ms=-1
    repair_first_batch "$name"
  done
  klog-retain data
  assert_equal "$(side_files)" 2
  klog-retain data/size --max-size 0
  klog-topic trim data/trim --before latest
  assert_equal "$(side_files)" 0
}

@test "a side file whose bytes tell no date expires by the time it was made" {
  klog-append data/t -c retention.ms=1d <<<new
  local aside=data/t-0/klog.aside.00000000000000000000.71.1
  echo 'torn bytes' >"$aside"
  echo 'no records' >data/t-0/klog.aside.klog.state.1
  klog-retain data
  [[ -e $aside ]]
  touch -d '2 days ago' data/t-0/klog.aside.*
  klog-retain data
  assert_equal "$(echo data/t-0/klog.aside.*)" data/t-0/klog.aside.klog.state.1
}
