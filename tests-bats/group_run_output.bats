#!/usr/bin/env bats
# What klog-group run stores: all of a run's output, and dead letters that can go back.
# shellcheck disable=SC2016 # The commands expand their own variables.
# bats file_tags=urls

load groups

# Its first process exits at once. The second waits for that, and for the file `go`, before it prints.
LATE_WRITER='read -r job; (while [ ! -e go ] || ! grep -q ") Z" /proc/$$/stat; do touch waiting; sleep 0.01; done; echo "late $job") &'

@test "a run lasts until its output has ended" {
  seq 3 | klog-append "$(topic)"
  touch go
  klog-group run "$(topic)" g --output "$(topic out)" --kill-after 1m -- sh -c "$LATE_WRITER"
  assert_equal "$(klog-read "$(topic out)")" "$(seq -f 'late %g' 3)"

  klog-group run "$(topic)" h --output "$(topic logged)" -- bash -c 'exec > >(tee job.log); seq 30000'
  assert_equal "$(klog-read "$(topic logged)" | wc -l) $(wc -l <job.log)" "90000 30000"
}

@test "output that stays open fails the run, and its writer is killed" {
  echo job | klog-append "$(topic)"
  local lingering=(--output "$(topic out)" -- sh -c 'cat; sleep 600 & echo $! >pid')
  run -1 klog-group run "$(topic)" g --kill-after 100ms "${lingering[@]}"
  assert_contains "$output" "its output was still open after 100ms; not committed"
  run ! kill -0 "$(<pid)"
  run -1 klog-group run "$(topic)" g --kill-after 1h --timeout 300ms "${lingering[@]}"
  assert_contains "$output" "timed out after 300ms"
  assert_equal "$(klog-read "$(topic out)")" ""

  # A process that has let go of the output holds nothing up.
  klog-group run "$(topic)" g --kill-after 1h --output "$(topic out)" -- sh -c 'cat; sleep 600 >/dev/null &'
  assert_equal "$(klog-read "$(topic out)")" job
}

@test "a signal does not cut short the output of a command that has exited" {
  seq 2 | klog-append "$(topic)"
  background klog-group run "$(topic)" g --output "$(topic out)" --kill-after 1m -- sh -c "echo \$\$ >pid; $LATE_WRITER"
  wait_until test -e waiting
  wait_until grep -q ') Z' "/proc/$(<pid)/stat"
  kill -TERM $!
  touch go
  wait $! || assert_equal $? 143
  assert_equal "$(klog-read "$(topic out)") $(column_of committed)" "late 1 1"
}

@test "a run whose filter a signal has reached is not committed, although its command exits 0" {
  echo job | klog-append "$(topic)"
  background klog-group run "$(topic)" g --output "$(topic out)" --dead-letter "$(topic failed)" -- bash -c \
    'trap "exit 0" TERM; echo first; exec > >(touch started; exec sort); cat; while :; do sleep 0.01; done'
  wait_until test -e started
  kill -TERM $!
  wait $! || assert_equal $? 143
  assert_equal "$(klog-read "$(topic out)")$(klog-read "$(topic failed)")" ""
  assert_equal "$(klog-read "$(topic)" -g g)" job
}

@test "a lone command that finishes its work after a signal is committed" {
  seq 2 | klog-append "$(topic)"
  mkfifo never
  background klog-group run "$(topic)" g --output "$(topic out)" -- bash -c \
    'read -r job; trap "echo done $job; exit 0" TERM; : >started; while :; do read -rt 0.01 <>never; done'
  wait_until test -e started
  kill -TERM $!
  wait $! || assert_equal $? 143
  assert_equal "$(klog-read "$(topic out)") $(column_of committed)" "done 1 1"
}

requeue() {
  klog-group run "$(topic failed)" requeue --json --output "$(topic)" --output-json -- cat
}

@test "a dead letter has only the headers of its last round" {
  echo job | klog-append "$(topic)" -H trace=7 -H klog.mine=1
  for round in 1 2 3; do
    klog-group run "$(topic)" g --dead-letter "$(topic failed)" -- sh -c "exit $round"
    requeue
  done
  # The marker of the first requeue has offset 2.
  assert_matches "$(klog-read "$(topic failed)" --tail 1 -F %h)" "^trace=7,klog.mine=1,klog.origin.topic=t,\
klog.origin.partition=0,klog.origin.offset=3,klog.origin.timestamp=[0-9]+,klog.group=g,klog.attempts=1,\
klog.cause=exit status 3,klog.status=3$"
}

@test "a dead letter goes back without klog's headers where only they are too much" {
  printf '%0900d\n' 0 | klog-append "$(topic)" -c max.message.bytes=1000 -H trace=7
  klog-group run "$(topic)" g --dead-letter "$(topic failed)" -- false
  requeue
  for form in --json --raw; do
    klog-read "$(topic failed)" "$form" | klog-append "$(topic)" "$form" 2>said
    assert_contains "$(<said)" "headers are left out"
  done
  assert_equal "$(klog-read "$(topic)" -F '%S %h\n' | uniq -c | xargs)" "4 900 trace=7"

  klog-read "$(topic failed)" --json >letter
  run -1 klog-append "$(topic)" --json -H "more=$(printf %0100d 0)" letter
  assert_contains "$output" max.message.bytes
}
