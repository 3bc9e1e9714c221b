#!/usr/bin/env bats
# klog-group run as a job queue: parallel jobs, delays, exit statuses and binary output.
# shellcheck disable=SC2016 # The commands expand their own variables.
# bats file_tags=urls

load groups
load topics

# A job notes its start, and ends once the file go.JOB exists.
GATED='read -r job; echo "$job" >>started; until [ -e "go.$job" ]; do sleep 0.01; done; echo "$job" >>ended; echo "$job"'

# holds FILE 'WORD...': these lines, in any order.
holds() {
  [[ $(sort "$1" 2>/dev/null | xargs) == "$2" ]]
}

@test "-j runs so many commands of one partition at once, and neither commit nor output passes an unfinished one" {
  seq 5 | klog-append "$(topic)"
  background klog-group run "$(topic)" g -j 3 --output "$(topic out)" -- sh -c "$GATED"
  wait_until holds started "1 2 3"
  touch go.1 go.3
  wait_until holds started "1 2 3 4 5"
  touch go.4 go.5
  wait_until holds ended "1 3 4 5"
  wait_until column_is committed 1
  wait_until assert_read 1 "$(topic out)" # Its marker may follow that of the commit.
  touch go.2
  wait $!
  assert_read "1 2 3 4 5" "$(topic out)"
  assert_equal "$(column_of committed)" 5
}

@test "-j never has more commands running than it says" {
  seq 40 | klog-append "$(topic)" --partitions 3
  klog-group run "$(topic)" g --jobs 4 -- sh -c 'echo + >>log; cat; sleep 0.01; echo - >>log' >got
  assert_equal "$(sort -n got)" "$(seq 40)"
  (($(awk '{ now += $0 "1"; if (now > most) most = now } END { print most }' log) <= 4))
  assert_equal "$(klog-group run "$(topic)" h -j 4 -n 7 -- cat | wc -l)" 7
  assert_refused 2 "from 1 to 1000" klog-group run "$(topic)" g -j 0 -- cat
}

@test "with -j, a record waits for the earlier ones of its key, and for no other" {
  printf '%s\n' a:1 a:2 b:3 a:4 b:5 | klog-append "$(topic)" -K :
  touch go.{2,3,4,5}
  background klog-group run "$(topic)" g -j 5 -- sh -c "$GATED"
  wait_until holds ended "3 5"
  wait_until holds started "1 3 5"
  touch go.1
  wait $!
  assert_equal "$(xargs <ended)" "3 5 1 2 4"
}

@test "with -j, a batch waits for each earlier one with which it shares a key" {
  printf '%s\n' a:1 b:- c:2 b:- d:3 e:- | klog-append "$(topic)" -K :
  touch go.{2,3}
  background klog-group run "$(topic)" g -j 3 --batch 2 -- sh -c "$GATED"
  wait_until holds ended 3
  wait_until holds started "1 3"
  touch go.1
  wait $!
  assert_equal "$(xargs <ended)" "3 1 2"
}

@test "with -j, a failure lets the running jobs end, and commits only what lies before it" {
  seq 3 | klog-append "$(topic)"
  touch go.{2,3}
  background klog-group run "$(topic)" g -j 3 --output "$(topic out)" -- sh -c "$GATED; [ \$job != 2 ]" 2>said
  wait_until holds ended "2 3"
  touch go.1
  assert_exit $! 1
  assert_contains "$(<said)" "t-0, offset 1: exit status 1; not committed"
  assert_read 1 "$(topic out)"
  assert_equal "$(column_of committed)" 1
}

@test "with -j, output that finds no room leaves that of an earlier job whole" {
  seq 2 | klog-append "$(topic)"
  # The first job ends after the second, whose output is too large for memory.
  run -1 env TMPDIR=missing klog-group run "$(topic)" g -j 2 --output "$(topic out)" -- sh -c '
    if [ "$KLOG_OFFSET" = 1 ]; then echo $$ >pid; exec seq 3000000; fi
    until [ -s pid ] && [ ! -e "/proc/$(cat pid)" ]; do sleep 0.01; done; cat'
  assert_contains "$output" "set TMPDIR"
  assert_read 1 "$(topic out)"
  assert_equal "$(column_of committed)" 1
}

@test "with -j, a signal reaches every command" {
  seq 5 | klog-append "$(topic)"
  background klog-group run "$(topic)" g -f -j 3 -- \
    sh -c 'read -r job; trap "echo $job >>heard; exit 0" INT; echo "$job" >>started; while :; do sleep 0.05; done'
  wait_until holds started "1 2 3"
  kill -INT $!
  assert_exit $! 130
  holds heard "1 2 3"
  assert_equal "$(column_of committed)" 3
}

@test "with -j, a rebalance repeats no job" {
  seq 200 | sed 's/.*\(.\)$/\1:&/' | klog-append "$(topic)" -K : --partitions 4
  start_worker() {
    background klog-group run "$(topic)" g -f -j 4 "${ALERT[@]}" -- sh -c 'cat; [ -e hurry ] || sleep 0.2' >"$1"
  }
  start_worker first
  wait_until has_lines first 1
  start_worker second
  wait_until has_members 2
  touch hurry
  wait_until column_is lag "0 0 0 0"
  assert_read_once 200 first second
}

@test "--delay starts no record before it is so old, and holds up no other partition" {
  klog-append "$(topic)" --partitions 2 -p 0 --timestamp 2h <<<old
  klog-append "$(topic)" -p 0 <<<young
  klog-append "$(topic)" -p 0 --timestamp 2h <<<behind
  background klog-group run "$(topic)" g -f --delay 1h --batch 10 "${ALERT[@]}" -- cat >got
  wait_until holds got old
  klog-append "$(topic)" -p 1 --timestamp 2h <<<other
  wait_until column_is committed "1 1"
  holds got "old other"
  kill $!
  assert_exit $! 143
}

@test "--delay makes a retry topic, and waits for its records without -f" {
  klog-append "$(topic)" --timestamp 1d <<<job
  klog-group run "$(topic)" g --dead-letter "$(topic retry)" -- false
  local age
  age=$(klog-group run "$(topic retry)" g --delay 700ms -- sh -c 'echo $(($(date +%s%3N) - KLOG_TIMESTAMP))')
  ((age >= 700))

  klog-append "$(topic future)" --timestamp "@$((EPOCHSECONDS + 1800))" <<<job
  background klog-group run "$(topic future)" g --delay 1s -- cat 2>said
  wait_until grep -q "future-0, offset 0 is dated" said
}

@test "--ok-status lets grep find nothing" {
  printf '%s\n' one two three | klog-append "$(topic)"
  run -1 klog-group run "$(topic)" g --output "$(topic out)" -- grep t
  klog-group run "$(topic)" g --ok-status 1 --output "$(topic out)" -- grep t
  assert_read "two three" "$(topic out)"
  klog-group run "$(topic)" h --ok-status 3,70-72 --output "$(topic more)" -- sh -c 'cat; exit $((70 + KLOG_OFFSET))'
  assert_read "one two three" "$(topic more)"

  local list
  for list in '' x 256 3-2 1-2-3 -1 '1,'; do
    assert_refused 2 "exit status" klog-group run "$(topic)" g --ok-status="$list" -- cat
  done
  assert_refused 2 "from 1 to 255" klog-group run "$(topic)" g --no-retry-status 0 -- cat
  assert_refused 2 "the same status" klog-group run "$(topic)" g --ok-status 1-5 --no-retry-status 5 -- cat
}

@test "after a signal, only the exit status 0 is a success" {
  klog-append "$(topic)" <<<job
  background klog-group run "$(topic)" g --ok-status 1 -- sh -c 'trap "exit 1" INT; : >started; while :; do sleep 0.05; done'
  wait_until test -e started
  kill -INT $!
  assert_exit $! 130
  assert_read job "$(topic)" -g g
}

@test "--no-retry-status goes straight to the dead letter, which tells the status and the end of stderr" {
  printf '%s\n' 65 1 killed | klog-append "$(topic)"
  klog-group run "$(topic)" g --retries 2 --backoff 1ms --no-retry-status 64-78,137 --dead-letter "$(topic dead)" -- \
    sh -c 'read -r job; echo "try $KLOG_ATTEMPT of $job" >&2; [ "$job" != killed ] || kill -KILL $$; exit "$job"' 2>said
  run jq -r '.headers | from_entries | [.["klog.attempts", "klog.status", "klog.stderr"]] | join(" ")' \
    <(klog-read "$(topic dead)" --json)
  assert_output "1 65 try 1 of 65" "3 1 try 3 of 1" "3 137 try 3 of killed"
  assert_equal "$(grep -c ^try said)" 7
}

@test "a dead letter keeps whole characters of the last 4 KiB of stderr, or what its topic has room for" {
  klog-append "$(topic)" <<<job
  klog-topic create "$(topic small)" -c max.message.bytes=500
  local name
  for name in dead small; do
    klog-group run "$(topic)" "$name" --dead-letter "$(topic "$name")" -- \
      sh -c 'yes é | head -n 100000 | tr -d "\n" >&2; printf end >&2; exit 1' 2>said
    (($(wc -c <said) > 200000))
    klog-read "$(topic "$name")" --json | jq -j '.headers | from_entries["klog.stderr"]' >"$name.end"
    assert_equal "$(sed 's/é//g' "$name.end")" end
  done
  assert_equal "$(wc -c <dead.end)" 4095
  (($(wc -c <small.end) > 100))
}

@test "the output may be binary" {
  printf 'a\r\n\0\377\n' >one
  head -c 100000 /dev/urandom >two
  klog-append "$(topic)" --whole one two
  klog-append "$(topic)" -Z <<<''
  klog-group run "$(topic)" g --length-prefixed --output "$(topic out)" --output-length-prefixed -- cat
  assert_same_file <(klog-read "$(topic out)" --length-prefixed) <(klog-read "$(topic)" --length-prefixed)

  klog-group run "$(topic)" h -n 1 --output "$(topic split)" --output-delimiter '\0' -- printf 'a\r\n\0\377'
  assert_same_file <(klog-read "$(topic split)" -F '<%s>') <(printf '<a\r\n><\377>')

  run -1 klog-group run "$(topic)" i --output "$(topic torn)" --output-length-prefixed -- printf '\0\0\0\1a\0\0\0\5b'
  assert_contains "$output" "the output for t-0, offset 0, record 2"
  assert_read '' "$(topic torn)"
}
