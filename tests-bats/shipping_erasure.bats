#!/usr/bin/env bats
# klog-compact --erase leaves no value of a key in the files of klog-append --source.

load support

ship() {
  klog-append data/t -K : --source app app.log
}

# ship_until_call CALLS PATH: the run is killed at the first of these system calls on PATH.
ship_until_call() {
  run strace -f -o trace -P "$PWD/$2" -e trace="$1" -e inject="$1":signal=KILL \
    klog-append "$PWD/data/t" -K : --source app --batch-size 100 app.log
  assert_status 137
}

assert_no_file_holds() {
  assert_equal "$(grep -rl "$1" data)" ""
}

has_records() {
  (($(klog-read data/t 2>/dev/null | wc -l) >= $1))
}

@test "a checkpoint holds no bytes of its file, and the source goes on after an erasure" {
  printf 'bob:secret\nann:1\n' >app.log
  ship
  run -1 grep secret data/t-0/klog.source.app
  klog-compact data/t --erase bob
  assert_no_file_holds secret
  echo ann:2 >>app.log
  ship
  assert_equal "$(klog-read data/t | xargs)" "1 2"
}

@test "a checkpoint of 0.1.0 loses its bytes at the next run or erasure, and keeps its place" {
  local command
  for command in "klog-append data/shipped --source app app.log" "klog-compact data/shipped --erase bob"; do
    rm -rf data app.log
    tar -xzf "$BATS_TEST_DIRNAME/releases/0.1.0.tar.gz"
    grep -q 'line 1' data/shipped-0/klog.source.app
    $command
    run -1 grep 'line 1' data/shipped-0/klog.source.app
    echo 'line 4' >>app.log
    klog-append data/shipped --source app app.log
    klog-read data/shipped | assert_same_file - app.log
  done
}

@test "an interrupted round loses the key's values, and its other lines are still stored once" {
  local step
  for step in "/^pwrite data/t-0/00000000000000000000.log" "/sync$ data/t-0/00000000000000000000.log" \
    "/^rename data/t-0/klog.source.app.tmp"; do
    rm -rf data
    echo ann:0 >app.log
    ship
    printf '%s\n' ann:1 bob:secret ann:2 'bob:secret, in a batch of its own' ann:3 >>app.log
    ship_until_call "${step% *}" "${step#* }"
    grep -q secret data/t-0/klog.source.app*
    klog-compact data/t --erase bob
    assert_no_file_holds secret
    # Before the rename, nothing of the round counted as stored, so its lines are new to the next run.
    [[ $step != /^rename* ]] || continue
    ship
    assert_no_file_holds secret
    assert_equal "$(klog-read data/t | xargs)" "0 1 2 3"
    klog-check data
  done
}

@test "an erasure does not wait for a follower" {
  printf 'bob:secret\nann:1\n' >app.log
  background klog-append data/t -K : --source app -f app.log
  wait_until has_records 2
  klog-compact data/t --erase bob
  assert_no_file_holds secret
  echo ann:2 >>app.log
  wait_until has_records 2
}

@test "a damaged checkpoint is named as a place that may hold the key" {
  echo bob:secret >app.log
  ship
  truncate -s 20 data/t-0/klog.source.app
  run -4 klog-compact data/t --erase bob
  assert_contains "$output" "klog.source.app may hold the key"
}
