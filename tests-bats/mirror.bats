#!/usr/bin/env bats
# klog-mirror from the directory `from` into PLACE, and back.
# bats file_tags=urls
# shellcheck disable=SC2016 # eval expands it.

load support
load topics

format='%p %T %k %s %h\n'

# keyed FIRST LAST
keyed() {
  seq "$1" "$2" | sed 's/.*/k&:&/'
}

# same_records ONE OTHER
same_records() {
  cmp -s <(klog-read "$1" -F "$format" 2>&1) <(klog-read "$2" -F "$format" 2>&1)
}

# holds TARGET N: exactly so many committed records.
holds() {
  [[ $(klog-read "$1" 2>/dev/null | wc -l) == "$2" ]]
}

# has_more_than N: the topic t, with the records of open and aborted transactions.
has_more_than() {
  (($(klog-read "$(topic)" --isolation uncommitted 2>/dev/null | wc -l) > $1))
}

# unread TOPIC GROUP
unread() {
  klog-read "$1" -g "$2" --no-commit | sort
}

# same_unread GROUP
same_unread() {
  [[ $(unread "$(topic)" "$1") == "$(unread from/t "$1")" ]]
}

@test "a directory is restored with its partitions, settings and records, and a second run copies only what is new" {
  keyed 1 100 | klog-append from/t --partitions 3 -K : -H origin=shop -c retention.ms=30d -c min.insync.replicas=2
  seq 5 | klog-append from/u -z zstd
  seq 5 | klog-append from/left-out
  klog-mirror from "$PLACE" --once --topics 't|u' -c segment.ms=1d
  same_records from/t "$(topic)"
  assert_equal "$(klog-topic list "$PLACE" | grep -c left-out)" 0
  grep -qx retention.ms=2592000000 data/t.topic
  grep -qx segment.ms=86400000 data/t.topic
  run ! grep -q min.insync data/t.topic

  keyed 101 110 | klog-append from/t -K :
  run -0 klog-mirror from "$PLACE" --once --topics 't|u' --report 1h --json
  assert_equal "$(jq -s 'map(.lag) | add' <<<"$output")" 0
  same_records from/t "$(topic)"
  assert_equal "$(ends "$(topic u)")" 6
  run -0 klog-mirror from/t "$(topic)" --verify -v
  assert_contains "$output" 'compared 110 records'
  klog-check data
}

@test "a compressed batch arrives with the bytes that it had" {
  log_lines 500 | klog-append from/t -z gzip:1 --linger 1h
  klog-mirror from/t "$(topic)" --once
  klog-read from/t --raw | tail -c +62 >records
  klog-read data/t --raw --to 500 | tail -c +62 | cmp -n "$(wc -c <records)" - records
}

@test "a mirror that is killed again and again repeats and skips nothing" {
  local before
  keyed 1 5000 | klog-append from/t --partitions 2 -K : --batch-size 1K -z lz4
  for _ in 1 2 3; do
    before=$(klog-read "$(topic)" --isolation uncommitted 2>/dev/null | wc -l)
    background klog-mirror from/t "$(topic)" --throttle 4K
    wait_until has_more_than $((before + 300))
    kill -KILL "$!"
    assert_exit "$!" 137
  done
  klog-mirror from/t "$(topic)" --once
  same_records from/t "$(topic)"
}

@test "a second mirror takes over, and the first one ends" {
  local first
  seq 10 | klog-append from/t
  background klog-mirror from/t "$(topic)" 2>first.log
  first=$!
  wait_until holds "$(topic)" 10
  klog-mirror from/t "$(topic)" --once
  seq 11 20 | klog-append from/t
  assert_exit "$first" 4
  assert_contains "$(<first.log)" 'another klog-mirror has taken over'
  klog-mirror from/t "$(topic)" --once
  same_records from/t "$(topic)"
}

@test "a mirror follows new records, partitions, topics and commits, and shows its lag" {
  seq 3 | klog-append "$(topic)"
  background klog-mirror "$PLACE" copy --groups --metrics 127.0.0.1:0 "${ALERT[@]}" 2>mirror.log
  local mirror=$!
  wait_until holds copy/t 3
  klog-topic alter "$(topic)" --partitions 2
  klog-append "$(topic)" -p 1 <<<4
  klog-append "$(topic new)" <<<5
  wait_until same_records "$(topic)" copy/t
  wait_until holds copy/new 1
  klog-read "$(topic new)" -g g
  wait_until eval '[[ $(klog-group export copy g 2>/dev/null) == new,0,1 ]]'
  curl --silent --fail --noproxy '*' "$(grep -o 'http://.*/metrics' mirror.log)" >page
  grep -qx 'klog_copy_lag_records{topic="t"} 0' page
  kill "$mirror"
  assert_exit "$mirror" 0
}

@test "--groups gives each group its next record, across gaps, markers and a trimmed start" {
  klog-topic create from/t -c cleanup.policy=compact,delete
  keyed 1 20 | klog-append from/t -K :
  klog-read from/t -g behind -n 1
  klog-read from/t -g in-gap -n 8
  keyed 7 12 | klog-append from/t -K : --atomic
  klog-read from/t -g at-marker
  keyed 21 25 | klog-append from/t -K : --atomic
  klog-read from/t -g at-end
  klog-compact from/t --roll
  klog-topic trim from/t --before 3
  klog-topic create "$(topic)" -c cleanup.policy=compact,delete
  klog-append "$(topic)" -K : <<<own:record
  klog-mirror from "$PLACE" --once --groups
  for group in in-gap at-marker at-end; do same_unread "$group" || fail "$group: $(unread "$(topic)" "$group")"; done
  assert_equal "$(unread "$(topic)" behind)" "$(klog-read from/t | sort)"
  assert_equal "$(unread "$(topic)" at-marker | xargs)" '21 22 23 24 25'
}

@test "--groups finds a record among many gaps, whose map an earlier run has stored" {
  { keyed 1 3000 && keyed 1 3000 | sed -n 'n;p'; } | klog-append from/t -K : -c cleanup.policy=compact
  klog-read from/t -g first -n 11 >/dev/null
  klog-compact from/t --roll
  klog-mirror from "$PLACE" --once
  klog-mirror from "$PLACE" --once --groups
  assert_equal "$(klog-read "$(topic)" -g first -n 2 | xargs)" '13 15'
  klog-mirror from "$PLACE" --verify
}

@test "--groups moves no group back, and none that has members" {
  seq 10 | klog-append from/t
  klog-read from/t -g further -n 2
  klog-mirror from "$PLACE" --once --groups
  klog-read "$(topic)" -g further -n 5
  background klog-read "$(topic)" -g live -f -X session.timeout.ms=5m >seen
  wait_until klog-group describe "$PLACE" live --max-lag 0
  wait_until has_lines seen 10
  freeze "$!"
  seq 11 15 | klog-append from/t
  klog-read from/t -g live
  klog-read from/t -g idle -n 12
  assert_refused 4 "the group 'live' is not moved" klog-mirror from "$PLACE" --once --groups
  assert_read '8 9 10 11 12 13 14 15' "$(topic)" -g further --no-commit
  assert_read '13 14 15' "$(topic)" -g idle --no-commit
  assert_contains "$(unread "$(topic)" live)" 11
}

@test "--since and --until replay a span of time, and --name replays another" {
  for hours in 5 4 3 2 1; do klog-append from/t --timestamp "${hours}h" <<<"$hours"; done
  run -0 klog-mirror from/t "$(topic replay)" --once --until 6h --report 1h --json
  assert_equal "$(jq .bytes <<<"$output")" 0
  klog-mirror from/t "$(topic replay)" --once --since 210m --until 90m
  assert_read '3 2' "$(topic replay)"
  klog-mirror from/t "$(topic replay)" --verify --since 210m --until 90m
  assert_refused 4 'a new --name' klog-mirror from/t "$(topic replay)" --once --since 6h --until 270m
  klog-mirror from/t "$(topic replay)" --once --since 6h --until 270m --name earlier
  assert_read '3 2 5' "$(topic replay)"
}

@test "--dry-run prints the plan, and writes nothing" {
  seq 10 | klog-append from/t -c retention.ms=30d
  klog-read from/t -g g -n 4
  run -0 klog-mirror from "$PLACE" --groups --dry-run --json
  assert_output '{"topic":"t","destination":"t","action":"create","partitions":1,"settings":{"retention.ms":"2592000000"}}' \
    '{"topic":"t","partition":0,"from":0,"offsets":10}' '{"group":"g","topic":"t","partition":0,"committed":4}'
  assert_contains "$(klog-mirror from "$PLACE" --dry-run)" 'retention.ms=2592000000'
  assert_nothing_made
}

@test "a destination that would harm the records is refused before anything is written" {
  klog-append from/fine <<<a
  klog-append from/t --partitions 2 --timestamp 2d -c retention.ms=1d <<<old 2>/dev/null
  assert_refused 4 '-c retention.ms=-1' klog-mirror from "$PLACE" --once
  assert_nothing_made

  klog-topic create "$(topic)" -c message.timestamp.type=LogAppendTime -c max.message.bytes=1000
  run -4 klog-mirror from/t "$(topic)" --once
  for advice in --add-partitions '-c message.timestamp.type=CreateTime' '-c max.message.bytes=1048588'; do
    assert_contains "$output" "$advice"
  done
  assert_equal "$(ends "$(topic)")" 0
  klog-mirror from/t "$(topic)" --once --add-partitions -c message.timestamp.type=CreateTime -c max.message.bytes=1048588
  same_records from/t "$(topic)"
  klog-mirror from/t "$(topic expiring)" --once --allow-expiry
  grep -qx retention.ms=86400000 data/expiring.topic
}

@test "a record from the future stops its partition, and the setting that lets it pass is named" {
  klog-append from/t <<<present
  klog-append from/t --timestamp 2200-01-01 <<<future
  klog-topic create "$(topic)" -c message.timestamp.after.max.ms=3600000
  run -4 klog-mirror from "$PLACE" --once
  assert_read present "$(topic)"
  klog-mirror from "$PLACE" --once -c "${output##*pass -c }"
  same_records from/t "$(topic)"
}

@test "the source is no destination, by any name" {
  klog-append "$(topic)" <<<a
  klog-replicate data backup --once
  assert_refused 2 'is the source' klog-mirror data "$PLACE" --once
  assert_refused 2 'is the source, or a copy of it' klog-mirror backup "$PLACE" --once
  klog-mirror "$PLACE" backup --verify
  assert_read a "$(topic)"
}

@test "two mirrors in opposite directions do not loop, and a group misses the records of neither" {
  seq -f 'a%g' 3 | klog-append from/t
  seq -f 'b%g' 3 | klog-append "$(topic)"
  for _ in 1 2; do
    klog-mirror from "$PLACE" --once
    klog-mirror "$PLACE" from --once
  done
  assert_read 'b1 b2 b3 a1 a2 a3' "$(topic)"
  assert_read 'a1 a2 a3 b1 b2 b3' from/t
  klog-mirror from "$PLACE" --verify

  klog-read from/t -g g -n 4
  klog-mirror from "$PLACE" --once --groups
  assert_read 'b2 b3 a1 a2 a3' "$(topic)" -g g --no-commit

  klog-mirror "$PLACE" from --once --one-way --name all
  holds from/t 12
}

@test "a ring of mirrors is refused, and a chain in both directions is not" {
  klog-append from/t <<<a
  klog-mirror from "$PLACE" --once
  klog-append "$(topic)" <<<b
  klog-mirror "$PLACE" third --once
  klog-append third/t <<<c
  assert_refused 4 'a ring of mirrors would loop' klog-mirror third from --once
  assert_read a from/t
  for _ in 1 2; do
    klog-mirror third "$PLACE" --once
    klog-mirror "$PLACE" from --once
    klog-mirror from "$PLACE" --once
    klog-mirror "$PLACE" third --once
  done
  for copy in from/t "$(topic)" third/t; do assert_read 'a b c' "$copy"; done
}

@test "a ring that closes while its last mirror runs stops there" {
  klog-topic create "$(topic)"
  background klog-mirror "$PLACE" from 2>ring.log
  local last=$!
  wait_until test -e from/t-0
  klog-append from/t <<<a
  for step in from:second second:third "third:$PLACE"; do klog-mirror "${step%%:*}" "${step#*:}" --once; done
  wait_until grep -q 'a ring of mirrors would loop' ring.log
  kill "$last"
  assert_exit "$last" 4
  assert_read a from/t
}

@test "records that the source has dropped before they were copied are named, with status 4" {
  seq 5 | klog-append "$(topic)"
  klog-mirror "$(topic)" copy/t --once
  seq 6 10 | klog-append "$(topic)"
  klog-topic trim "$(topic)" --before 8
  assert_refused 4 't-0: the source has dropped offsets 5 to 7' klog-mirror "$(topic)" copy/t --once
  assert_read '1 2 3 4 5 9 10' copy/t
  klog-mirror "$(topic)" copy/t --once
}

@test "a source with another history is refused, and a deleted destination is filled again" {
  seq 3 | klog-append from/t
  cp -a from snapshot
  seq 4 6 | klog-append from/t --linger 1h
  klog-mirror from "$PLACE" --once
  assert_refused 4 'but the source ends at 3' klog-mirror snapshot "$PLACE" --once
  seq 7 12 | klog-append snapshot/t --linger 1h
  assert_refused 4 'no longer has the records that were copied' klog-mirror snapshot "$PLACE" --once
  klog-topic delete "$(topic)"
  klog-mirror snapshot "$PLACE" --once
  same_records snapshot/t "$(topic)"
}

@test "--verify exits 3 at a record that is missing, added or different" {
  seq 3 | klog-append from/t --timestamp @1700000000 2>/dev/null
  assert_refused 3 'is missing' klog-mirror from "$PLACE" --verify
  klog-mirror from "$PLACE" --once -c retention.ms=-1
  klog-append "$(topic)" <<<own
  assert_refused 3 'offset 4 of' klog-mirror from "$PLACE" --verify
  klog-append from/t <<<4
  assert_refused 3 'offset 3 of from/t-0 is missing' klog-mirror from "$PLACE" --verify
  printf '%s\n' 1 two 3 | klog-append "$(topic other)" --timestamp @1700000000 2>/dev/null
  assert_refused 3 'differ in their value' klog-mirror from/t "$(topic other)" --verify
}

# bats test_tags=paths
@test "damage stops one partition with status 3, after the records before it" {
  for value in first second third; do klog-append from/t --partitions 2 -p 0 <<<"$value"; done
  klog-append from/t -p 1 <<<other
  sed -i s/second/SECOND/ "$(segment from/t-0)"
  run -3 klog-mirror from data --once
  assert_read 'first other' data/t
}

# bats test_tags=paths
@test "a new topic is as private as its source, and mistakes are named" {
  klog-append from/t <<<secret
  chmod 700 from/t-0
  klog-mirror from/t copy --once
  assert_equal "$(stat -c %a copy/t-0)" 700
  mkdir empty
  assert_refused 4 'there is no topic in empty' klog-mirror empty data --once
  assert_refused 2 '--until needs --once' klog-mirror from data --until 1h
  assert_refused 2 'neither a topic nor a log directory' klog-mirror from/t-0 data --once
  assert_refused 2 'not a log directory' klog-mirror from copy/t --once
  assert_refused 2 'is not a setting' klog-mirror from data --once -c retention=1
  assert_refused 2 'exactly one replica' klog-mirror from data --once --replicas 3
  assert_nothing_made
}
