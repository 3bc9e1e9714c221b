#!/usr/bin/env bats
# Which records klog-read prints, and how.
# bats file_tags=urls

load support
load topics

# timed SECOND...: JSON records whose value is their time, counted from 4000000000.
timed() {
  local second
  for second; do
    echo "{\"timestamp\":$((4000000000 + second))000,\"value\":\"$second\"}"
  done
}

@test "--from and --to select offsets, within batches and across segments" {
  seq 0 4999 | klog-append "$(topic)" -c segment.bytes=16K --batch-size 1K -z lz4
  assert_equal "$(klog-read "$(topic)" --from 1234 --to 4321)" "$(seq 1234 4320)"
  assert_read '0 1' "$(topic)" --from earliest --to 2
  assert_read 4999 "$(topic)" --from 4999 --to 9000
  assert_read '' "$(topic)" --from latest
  assert_read '' "$(topic)" --from 9000
  assert_read '' "$(topic)" --from 5 --to 5
}

@test "offsets and --tail count in each partition, and -n in all" {
  seq 8 | klog-append "$(topic)" --partitions 2
  assert_read '1 3 5 7 2 4 6 8' "$(topic)"
  assert_read '3 4' "$(topic)" --from 1 --to 2
  assert_read '5 7 6 8' "$(topic)" --tail 2
  assert_read '1 3 5 7 2' "$(topic)" -n 5
  assert_read '2 4 6 8' "$(topic)" -p 1 --tail 100
  assert_read '' "$(topic)" --tail 0
  assert_read '' "$(topic)" -n 0
  assert_refused 1 'has no partition 2; its last is 1' klog-read "$(topic)" -p 2
}

@test "--since and --until select by timestamp, also where it goes back and forth" {
  timed 10 30 20 50 5 40 | klog-append "$(topic)" --json --batch-size 1 -c segment.bytes=150
  assert_read '30 20 50 40' "$(topic)" --since @4000000020
  assert_read '10 20 5' "$(topic)" --until @4000000030000
  assert_read '30 20' "$(topic)" --since @4000000020 --until @4000000040
  assert_read '' "$(topic)" --since @4000000051
}

@test "a time may be RFC 3339, local, a date, an epoch time or an age" {
  for time in 2026-01-30T21:59:59.999Z 2026-01-30T22:00:00Z 3h 1h; do
    klog-append "$(topic)" -c retention.ms=-1 --timestamp "$time" <<<"$time"
  done
  for time in 2026-01-30T22:00:00Z '2026-01-30 23:00:00+01:00' '2026-01-31 00:00' 2026-01-31 @1769810400; do
    TZ=EET-2 assert_read 2026-01-30T22:00:00Z "$(topic)" --since "$time" --to 2
  done
  assert_read 1h "$(topic)" --since 1h30m --from 2
}

@test "--merge orders the partitions by timestamp" {
  timed 1 4 5 | klog-append "$(topic)" --json --partitions 3 -p 2
  timed 2 3 6 | klog-append "$(topic)" --json -p 0
  assert_read '1 2 3 4 5 6' "$(topic)" --merge
  assert_read '1 2' "$(topic)" --merge -n 2
}

@test "-k selects a key, and --latest the newest value of each key that is not deleted" {
  printf '%s\n' a:1 b:2 :3 a:4 c:5 b: d: d:6 | klog-append "$(topic)" --linger 1m -K : -Z
  assert_read '1 4' "$(topic)" -k a
  assert_read 3 "$(topic)" --key=
  assert_read 4 "$(topic)" -k a --tail 1
  assert_read '=3 a=4 c=5 d=6' "$(topic)" --latest -K =
  assert_read 'a=1 b=2' "$(topic)" --latest --to 2 -K =
  assert_read '' "$(topic)" --latest -k b
}

@test "each style of output shows a record" {
  klog-append "$(topic)" --json <<'JSON'
{"timestamp":4102444800000,"key":"k","value":"héllo","headers":[{"key":"a","value":"1"},{"key":"b","value":null}]}
{"timestamp":4102444800001,"value":null}
JSON
  klog-read "$(topic)" | cmp - <(printf 'héllo\n\n')
  assert_read 'k:héllo;-:-;' "$(topic)" -K : -D ';' --null -
  assert_read 't,0,0,4102444800000,k,1,héllo,6,a=1,b=,%| t,0,1,4102444800001,,-1,,-1,,%|' \
    "$(topic)" -F '%t,%p,%o,%T,%k,%K,%s,%S,%h,%%\x7c\n'
  klog-read "$(topic)" -F '%R\t\\\0' | cmp - <(printf '\0\0\0\6\t\\\0\xff\xff\xff\xff\t\\\0')
  assert_read '{"topic":"t","partition":0,"offset":1,"timestamp":4102444800001,"key":null,"value":null,"headers":[]}' \
    "$(topic)" --json --tail 1
  run -0 klog-read "$(topic)" -v -F ''
  assert_output 'klog-read: 2 records read'
}

@test "--raw prints the bytes of the segments" {
  seq 3000 | klog-append "$(topic)" -z gzip -c segment.bytes=4K
  klog-read "$(topic)" --raw | cmp - <(cat data/t-0/*.log)
}

@test "aborted and open transactions show only with --isolation uncommitted" {
  mkdir -p data/t-0
  kafka_python transactions >"$(segment data/t-0)"
  assert_read committed "$(topic)"
  assert_read committed "$(topic)" --tail 1
  assert_read 'committed aborted open' "$(topic)" --isolation uncommitted
  assert_read 'aborted open' "$(topic)" --isolation uncommitted --tail 2
}

@test "--timeout ends the wait, with status 4 if -n was not reached" {
  seq 2 | klog-append "$(topic)"
  assert_read '1 2' "$(topic)" -f -n 2 --timeout 1h
  falls_short() {
    run klog-read "$(topic)" -f -n 3 --timeout 300ms
    assert_status 4 && assert_output 1 2 'klog-read: only 2 of 3 records came within 300ms'
  }
  # On a busy machine, the time may be up before the records are read.
  wait_until assert_read '1 2' "$(topic)" -f --timeout 300ms
  wait_until falls_short
}

@test "a read ends where the log ended when it began" {
  seq 200000 | klog-append "$(topic)"
  klog-read "$(topic)" | klog-append "$(topic)"
  assert_equal "$(ends "$(topic)")" 400000
}

@test "a reader whose pipe closes ends quietly, even while it waits" {
  seq 200000 | klog-append "$(topic)"
  set -o pipefail
  klog-read "$(topic)" 2>messages | head -n 1
  timeout 60 klog-read "$(topic)" -f --tail 1 2>>messages | head -n 1
  [[ ! -s messages ]]
}

@test "a failed write to stdout is an error" {
  klog-append "$(topic)" <<<a
  to_full_disk() { "$@" >/dev/full; }
  to_nowhere() { "$@" >&-; }
  assert_refused 1 'standard output: No space left on device' to_full_disk klog-read "$(topic)"
  assert_refused 1 'standard output' to_nowhere klog-read "$(topic)"
  assert_refused 1 'standard output' to_full_disk klog-topic describe "$(topic)"
  assert_refused 1 '(1 record stored)' to_full_disk klog-append "$(topic)" --print-offsets <<<b
  assert_read 'a b' "$(topic)"
}

@test "habits from kcat and other mistakes get a hint" {
  klog-append "$(topic)" <<<a
  assert_refused 2 'give it with -F' klog-read "$(topic)" -f '%k %s\n'
  assert_refused 2 'use --tail N' klog-read "$(topic)" --from -5
  assert_refused 2 "'%x' is not a token" klog-read "$(topic)" -F %x
  assert_refused 2 'unknown escape' klog-read "$(topic)" -D '\q'
  assert_refused 2 'is not a time; write it like' klog-read "$(topic)" --since 12
  assert_refused 2 '--tail needs a value' klog-read "$(topic)" --tail
  assert_refused 2 'excludes' klog-read "$(topic)" --json -F %s
}

@test "--latest takes more keys than fit in its memory through temporary files" {
  { seq -f '%.0f=old' 100000 && seq -f '%.0f=new' 2 2 100000; } | klog-append data/t -K = --sync never
  mkdir spool
  TMPDIR=spool klog-read data/t --latest -K = >latest
  cmp latest <(seq -f '%.0f=old' 1 2 100000 && seq -f '%.0f=new' 2 2 100000)
  assert_equal "$(ls -A spool)" ''
  TMPDIR=missing assert_refused 1 'set TMPDIR' klog-read data/t --latest
  assert_equal "$(TMPDIR=missing klog-read data/t --latest --to 20000 | wc -l)" 20000
}

# bats test_tags=paths
@test "only a pipe that carries much is widened" {
  drain='import fcntl, sys; sys.stdin.buffer.read(); print(fcntl.fcntl(0, fcntl.F_GETPIPE_SZ))'
  seq -f '%0999.0f' 20000 | klog-append data/t
  usual=$(: | /usr/bin/python3 -c "$drain")
  assert_equal "$(klog-read data/t -n 1000 | /usr/bin/python3 -c "$drain")" "$usual"
  assert_equal "$(klog-read data/t | /usr/bin/python3 -c "$drain")" $((usual > 262144 ? usual : 262144))
  assert_equal "$(klog-read data/t | cat | { klog-append data/u && /usr/bin/python3 -c "$drain"; })" \
    $((usual > 262144 ? usual : 262144))
}
