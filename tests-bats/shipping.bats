#!/usr/bin/env bats
# klog-append --source, with real logrotate.

load support

setup() {
  enter_test
  mkdir logs
  : >logs/app.log
}

# ship [OPTION...]
ship() {
  klog-append data/t --source app "$@" logs/app.log
}

# follow [OPTION...]: leaves the follower's id in $!.
follow() {
  background klog-append data/t --source app -f "$@" logs/app.log 2>>warnings
}

# rotate DIRECTIVE...
rotate() {
  printf '%s\n' "$PWD/logs/app.log {" "su $(id -un) $(id -gn)" "rotate 1000" "$@" "}" >logrotate.conf
  chmod 644 logrotate.conf
  PATH=$PATH:/usr/sbin logrotate --force --state logrotate.state logrotate.conf
}

# write_lines FIRST LAST [FILE]: each has one of ten keys before a colon.
write_lines() {
  seq "$1" "$2" | sed -E 's/.*(.)/k\1:&/' | tee -a written >>"${3:-logs/app.log}"
}

has_records() {
  (($(klog-read data/t 2>/dev/null | wc -l) >= $1))
}

# The process makes no system call but the one in which it waits.
is_idle() {
  sleeps_through "$1" sleep 0.3
}

kill_again_and_again() {
  RANDOM=7
  while [[ ! -e finished ]]; do
    local flags=(-K :)
    ((RANDOM % 2)) || flags+=(-f)
    timeout --signal KILL "$(printf '0.%03d' $((1 + RANDOM % 40)))" \
      klog-append data/t --source app "${flags[@]}" logs/app.log 2>>warnings || echo $? >>statuses
  done 2>/dev/null
}

# ship_under_fire DIRECTIVE...
ship_under_fire() {
  ship --partitions 4 -c segment.bytes=64K
  background kill_again_and_again
  local killer=$! next=1 rotation burst
  for rotation in {1..12}; do
    for burst in {1..15}; do
      write_lines "$next" $((next + rotation * burst))
      next=$((next + rotation * burst + 1))
    done
    rotate "$@"
  done
  wait_until has_lines statuses 20
  touch finished
  wait "$killer"
  ship -K :

  klog-read data/t -K : >stored
  assert_equal "$(sort stored)" "$(sort written)"
  assert_equal "$(sort -u statuses)" 137
  assert_equal "$(<warnings)" ""
  # Each key's lines are in order, too.
  assert_equal "$(sort --stable -t : -k 1,1 stored)" "$(sort --stable -t : -k 1,1 written)"
}

@test "random SIGKILL and rotation by rename give exactly the lines written" {
  ship_under_fire create
}

@test "random SIGKILL and rotation with compression give exactly the lines written" {
  ship_under_fire create compress
}

@test "random SIGKILL and copytruncate give exactly the lines written" {
  ship_under_fire copytruncate compress delaycompress
}

@test "several rotations while it was not running are stored in order" {
  local directives
  for directives in create copytruncate create,compress copytruncate,compress nocreate,compress,delaycompress \
    'create,extension .log' 'create,compress,compresscmd /usr/bin/xz' \
    'copytruncate,compress,delaycompress,compresscmd /usr/bin/bzip2' 'create,compress,compresscmd /usr/bin/zstd'; do
    rm -rf data logs/* written
    IFS=, read -ra directives <<<"$directives"
    write_lines 1 5
    ship
    for hundred in 100 200 300; do
      write_lines "$hundred" $((hundred + 99))
      rotate "${directives[@]}"
    done
    write_lines 400 405
    run ship
    assert_status 0
    assert_output ""
    klog-read data/t | assert_same_file - written
  done
}

@test "it exits 4, once, when rotation has deleted a file before it was read" {
  write_lines 1 2
  ship
  write_lines 3 4
  rotate create "rotate 0"
  write_lines 5 5
  run ship
  assert_status 4
  assert_contains "$output" "may have been missed"
  run -0 ship
  assert_equal "$(klog-read data/t | xargs)" "k1:1 k2:2 k5:5"
}

@test "a follower stores what a writer adds to the renamed file, and then waits without polling" {
  follow
  local follower=$!
  write_lines 1 2
  wait_until has_records 2
  rotate create
  write_lines 3 4 logs/app.log.1
  write_lines 5 6
  wait_until has_records 6
  write_lines 7 8 logs/app.log.1
  wait_until has_records 8
  klog-read data/t | assert_same_file - written
  wait_until is_idle "$follower"
  assert_equal "$(<warnings)" ""
}

@test "a follower waits for a missing directory and file, and follows a symbolic link" {
  rm -r logs
  follow
  wait_until grep -q "logs/app.log is missing; waiting for it" warnings
  mkdir logs real
  ln -s ../real/0.log logs/app.log
  write_lines 1 2 real/0.log
  wait_until has_records 2
  mv real/0.log real/0.log.1
  write_lines 3 4 real/0.log.1
  write_lines 5 6 real/0.log
  wait_until has_records 6
  klog-read data/t | assert_same_file - written
}

@test "on SIGTERM a follower stores the whole lines that it has read" {
  ship
  printf 'a\nb' >logs/app.log
  follow --linger 1h
  local follower=$! status=0
  wait_until is_idle "$follower"
  assert_equal "$(klog-read data/t)" ""
  kill -TERM "$follower"
  wait "$follower" || status=$?
  assert_status 143
  assert_equal "$(klog-read data/t)" a
}

@test "overlapping runs take turns, and one that meets a follower says so" {
  write_lines 1 50000
  local runs=() pid
  for _ in {1..6}; do
    background ship --sync never
    runs+=("$!")
  done
  for pid in "${runs[@]}"; do wait "$pid"; done
  klog-read data/t | assert_same_file - written

  follow
  pid=$!
  write_lines 50001 50001
  wait_until has_records 50001
  run ship
  assert_status 1
  assert_contains "$output" "process $pid is following the source 'app'"
}

@test "a file larger than a round is stored whole, and --print-offsets names only new records" {
  seq -f '%0100.0f' 200000 >logs/app.log
  ship -z lz4
  klog-read data/t | assert_same_file - logs/app.log
  write_lines 1 2
  run ship --print-offsets
  assert_output $'0\t200000' $'0\t200001'
}

@test "no source's name makes a file that Kafka would take for its own" {
  write_lines 1 2
  local name
  for name in log index timeindex txnindex snapshot cleaned swap deleted; do
    klog-append data/t --source "$name" logs/app.log
    assert_equal "$(find data -name "klog.*.$name")" ""
  done
}

@test "a mistake creates no topic" {
  local words
  for words in "--source app" "--source app -" "--source app logs/app.log logs/app.log" "-f logs/app.log" \
    "--source app --whole logs/app.log" "--source app --raw logs/app.log" \
    "--source app --expect-offset 0 logs/app.log"; do
    read -ra words <<<"$words"
    run klog-append data/t "${words[@]}"
    assert_status 2
  done
  run klog-append data/t --source "" logs/app.log
  assert_status 2
  run klog-append data/t --source app logs/typo.log
  assert_status 1
  assert_contains "$output" "logs/typo.log: No such file"
  run klog-append data/t --source app logs
  assert_status 1
  assert_contains "$output" "not a regular file"
  [[ ! -e data ]]
}
