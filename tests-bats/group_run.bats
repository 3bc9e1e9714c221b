#!/usr/bin/env bats
# klog-group run.
# shellcheck disable=SC2016 # The commands expand their own variables.
# bats file_tags=urls

load groups
load topics

is_gone() {
  ! kill -0 "$1" 2>/dev/null
}

@test "the command gets each record once, in order, as data" {
  printf '%s\n' '$(touch key);`touch key`=$(touch value)' 'k=two' | klog-append "$(topic)" -K =
  run klog-group run "$(topic)" g -- \
    sh -c 'echo "$KLOG_TOPIC $KLOG_PARTITION $KLOG_OFFSET $KLOG_ATTEMPT $KLOG_KEY"; cat'
  assert_output 't 0 0 1 $(touch key);`touch key`' '$(touch value)' 't 0 1 1 k' two
  [[ ! -e key && ! -e value ]]
  run klog-group run "$(topic)" g -- echo again
  assert_output ""
}

@test "arguments, binary records and odd keys arrive unchanged" {
  head -c 500000 /dev/urandom >value
  klog-append "$(topic)" --whole value
  klog-group run "$(topic)" g -F %s -- cmp - value
  run klog-group run "$(topic)" h -- printf '<%s>' '' -f -- '[a,b]' '{}' %% ++ --help
  assert_output '<><-f><--><[a,b]><{}><%%><++><--help>'

  printf '{"key":%s,"value":""}\n' '"a\u0000b"' "\"$(printf %0200000d 0)\"" null | klog-append "$(topic keys)" --json
  KLOG_KEY=outer run klog-group run "$(topic keys)" g -- \
    sh -c 'echo "${KLOG_KEY-unset}/$KLOG_KEY_BASE64/$KLOG_KEY_SIZE"'
  assert_output unset/YQBi/3 unset//200000 //-1
}

@test "a failing record is retried, and then stops the worker uncommitted" {
  seq 3 | klog-append "$(topic)"
  run --separate-stderr klog-group run "$(topic)" g --retries 2 --backoff 1ms -- \
    sh -c 'read -r job; echo "$job.$KLOG_ATTEMPT"; [ "$job" != 2 ]'
  assert_status 1
  assert_output 1.1 2.1 2.2 2.3
  assert_contains "${stderr-}" "t-0, offset 1: exit status 1; not committed"
  assert_equal "$(column_of committed)" 1
}

@test "the dead letter gets only the bad record of a batch, with its origin and cause" {
  printf 'a:1\nb:bad\nc:3\n' | klog-append "$(topic)" -K : -H trace=7
  klog-group run "$(topic)" g --batch 10 --dead-letter "$(topic dead)" --output "$(topic out)" -- \
    awk '{ print } /bad/ { exit 9 }'
  assert_equal "$(klog-read "$(topic out)")" $'1\n3'
  assert_matches "$(klog-read "$(topic dead)" -F '%k %s %h')" "^b bad trace=7,klog.origin.topic=t,\
klog.origin.partition=0,\
klog.origin.offset=1,klog.origin.timestamp=[0-9]+,klog.group=g,klog.attempts=1,klog.cause=exit status 9,\
klog.status=9$"
  assert_equal "$(column_of lag)" 0

  run klog-group run "$PLACE" g --dead-letter "$(on_path && echo ./data/dead || topic dead)" -- false
  assert_status 2
}

@test "a batch holds records of one partition, and its output may have keys" {
  seq 10 | klog-append "$(topic)" --partitions 2
  klog-group run "$(topic)" g --batch 3 --output "$(topic out)" --output-key-delimiter = -- \
    sh -c 'echo "$KLOG_PARTITION=$(xargs)"'
  run klog-read "$(topic out)" -F '%k: %s\n'
  assert_output "0: 1 3 5" "0: 7 9" "1: 2 4 6" "1: 8 10"
}

@test "partitions that always have a little more do not starve one that has much" {
  seq 3 | klog-append "$(topic)" --partitions 3
  seq 100 | klog-append "$(topic)" -p 1
  run klog-group run "$(topic)" g -f --batch 5 -n 40 -- sh -c \
    'echo "$KLOG_PARTITION"; [ "$KLOG_PARTITION" = 1 ] || echo more | klog-append "$PLACE/t" -p "$KLOG_PARTITION"'
  # A server's news may come a turn late, which only helps the partition that has much.
  (($(head -n 9 <<<"$output" | grep -c 1) >= 3))
  ! on_path || assert_equal "${lines[*]:0:9}" "0 1 2 0 1 2 0 1 2"
}

@test "output that cannot be stored is not committed" {
  echo job | klog-append "$(topic)"
  klog-topic create "$(topic out)" -c max.message.bytes=100
  run klog-group run "$(topic)" g --output "$(topic out)" -- printf '%0200d\n' 0
  assert_status 1
  assert_equal "$(klog-read "$(topic)" -g g)" job
}

@test "a command that cannot be started fails at once, and sends nothing to the dead letter" {
  echo job | klog-append "$(topic)"
  klog-topic create "$(topic dead)"
  touch not-executable
  echo '#!/no/such/interpreter' >no-interpreter
  chmod +x no-interpreter
  for program in no-such-program ./not-executable ./no-interpreter ./data; do
    run klog-group run "$(topic)" g --retries 5 --backoff 1h --dead-letter "$(topic dead)" -- "$program"
    assert_status 1
    assert_contains "$output" "cannot run"
  done
  assert_equal "$(klog-read "$(topic dead)")" ""
  assert_equal "$(klog-read "$(topic)" -g g)" job
}

@test "a worker whose standard output has lost its reader stops, and sends nothing to the dead letter" {
  seq 3 | klog-append "$(topic)"
  run bash -c 'klog-group run "$PLACE/t" g --dead-letter "$PLACE/failed" -- yes | true; exit "${PIPESTATUS[0]}"'
  assert_status 1
  assert_contains "$output" "nobody reads standard output"
  assert_equal "$(klog-read "$(topic failed)")" ""
  assert_equal "$(klog-read "$(topic)" -g g)" "$(seq 3)"
}

@test "a run that takes too long is ended, even if it ignores SIGTERM" {
  echo job | klog-append "$(topic)"
  klog-group run "$(topic)" g --timeout 100ms --kill-after 100ms --dead-letter "$(topic dead)" -- \
    sh -c 'trap "" TERM; sleep 600'
  assert_contains "$(klog-read "$(topic dead)" -F %h)" "klog.cause=timed out after 100ms"
}

@test "a signal reaches the command, and its record counts only if it then succeeds" {
  seq 2 | klog-append "$(topic)"
  for outcome in 1 0; do
    rm -f started
    background klog-group run "$(topic)" g -f --dead-letter "$(topic dead)" -- \
      sh -c "trap 'echo heard >>log; exit $outcome' INT; echo >started; while :; do sleep 0.05; done"
    wait_until has_lines started 1
    kill -INT $!
    wait $! || assert_equal $? 130
  done
  assert_equal "$(<log)" $'heard\nheard'
  assert_equal "$(column_of committed)" 1
  assert_equal "$(klog-read "$(topic dead)")" ""
}

@test "nothing that a command starts outlives its run or a killed worker, and it inherits no file of klog" {
  seq 2 | klog-append "$(topic)"
  local start='sleep 600 & echo $! >>pids; setsid sleep 600 & echo $! >>pids; ls -l /proc/$$/fd >files'
  klog-group run "$(topic)" g -n 1 -- sh -c "$start"
  run grep -c /data/ files
  assert_output 0

  background klog-group run "$(topic)" g "${ALERT[@]}" -- sh -c "$start; echo \$\$ >>pids; wait"
  wait_until has_lines pids 5
  kill -KILL $!
  # The next member gets the partition only once they have all gone.
  wait_until has_members 0
  while read -r pid; do is_gone "$pid"; done <pids
  assert_equal "$(column_of committed)" 1
}

@test "four workers killed at random do every job, one at a time in a partition, and repeat only those in flight" {
  # A process for each job is slow, so the full number is for a run by hand.
  local jobs=${KLOG_TEST_JOBS:-2000} rounds=20 workers=()
  # On a URL, each kill costs a session.
  on_path || jobs=$((jobs / 5)) rounds=1
  RANDOM=5
  klog-topic create "$(topic)" --partitions 8
  start_worker() {
    background klog-group run "$(topic)" g -f "${ALERT[@]}" -- sh -c \
      'read -r job; echo "begin $job $$" >>"log$KLOG_PARTITION"; echo "end $job $$" >>"log$KLOG_PARTITION"'
    workers[$1]=$!
  }
  has_done() {
    (($(cat log? 2>/dev/null | grep -c ^end) >= $1))
  }
  for worker in 0 1 2 3; do start_worker "$worker"; done
  for ((round = 0; round < rounds; ++round)); do
    seq $((round * jobs / rounds + 1)) $(((round + 1) * jobs / rounds)) | klog-append "$(topic)" "$(durability never)"
    wait_until has_done $((round * jobs / rounds + RANDOM % (jobs / rounds / 2)))
    worker=$((RANDOM % 4))
    kill -KILL "${workers[worker]}"
    start_worker "$worker"
  done
  wait_until column_is lag "0 0 0 0 0 0 0 0"

  assert_same_file <(awk '/^end/ { print $2 }' log? | sort -nu) <(seq "$jobs")
  # Each end follows its own begin, and the jobs of a partition never go back.
  assert_equal "$(awk 'FNR == 1 { last = 0 } (/^end/ && $3 != pid) || $2 < last { print FILENAME, FNR, $0 }
                       { pid = $3; last = $2 }' log?)" ""
  (($(cat log? | grep -c ^begin) <= jobs + rounds))
}

@test "a worker hands records over in each of klog-read's formats, and takes JSON back" {
  printf 'a:1\nb:\n' | klog-append "$(topic)" -K : -Z -H h=v
  local flags words group=0
  for flags in '-K =' '-D ;' -0 --length-prefixed --json '--null NULL'; do
    read -ra words <<<"$flags"
    klog-group run "$(topic)" "g$((++group))" "${words[@]}" -- cat >got
    assert_same_file got <(klog-read "$(topic)" "${words[@]}")
  done
  klog-group run "$(topic)" copy --json --output "$(topic out)" --output-json -- cat
  assert_equal "$(klog-read "$(topic out)" -F '%k %S %s %h %T\n')" "$(klog-read "$(topic)" -F '%k %S %s %h %T\n')"
}

@test "a worker's new group starts where --reset says" {
  seq 3 | klog-append "$(topic)"
  run -4 klog-group run "$(topic)" g --reset fail -- cat
  run -0 klog-group run "$(topic)" g --reset latest -- cat
  assert_output
  klog-append "$(topic)" <<<4
  assert_equal "$(klog-group run "$(topic)" g -- cat)" 4
}
