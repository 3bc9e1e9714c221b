#!/usr/bin/env bats
# What klog-append --source makes of zeros, archives and CR in its file, and where it puts the lines.

load support

# ship [OPTION...]
ship() {
  klog-append data/t --source app "$@" app.log
}

assert_stored() {
  assert_equal "$(klog-read data/t -F '%s|')" "$1"
}

zeros() {
  head -c "$1" /dev/zero
}

has_records() {
  (($(klog-read data/t 2>/dev/null | wc -l) >= $1))
}

@test "zeros from a power cut are no input, however many, and end the line that they have cut" {
  { echo '{"k":1}' && zeros 3000000; } >app.log
  ship --key-field /k
  echo '{"k":2}' >>app.log
  ship --key-field /k
  { printf cut && zeros 100 && echo 3; } >>app.log
  ship
  assert_stored '{"k":1}|{"k":2}|cut|3|'
}

@test "with -0, gaps are skipped and empty records stay" {
  { printf '\0a\0\0b\0' && zeros 100 && printf 'c\0'; } >app.log
  ship -0
  assert_stored '|a||b|c|'
}

@test "the zeros that copytruncate leaves before records are skipped" {
  local format
  for format in '-0 %s\0' '--length-prefixed \0\0\0\4%s...'; do
    rm -rf ./*
    exec {log}>app.log
    for day in 1 2 3; do
      # shellcheck disable=SC2059
      printf "${format#* }" "$day" >&"$log"
      ship "${format% *}"
      cp app.log "app.log-2026010$day" && : >app.log
    done
    exec {log}>&-
    assert_equal "$(klog-read data/t -F '%s|' | tr -d .)" '1|2|3|'
  done
}

@test "FILE itself may be an archive that grows" {
  local packer
  for packer in gzip zstd xz bzip2; do
    rm -rf data
    seq 2 | $packer >app.log
    ship
    echo 3 | $packer >member
    head -c 12 member >>app.log
    run -4 ship
    assert_contains "$output" "the $packer data is cut off"
    tail -c +13 member >>app.log
    ship
    assert_stored '1|2|3|'
    echo 'no more of the archive' >>app.log
    run -1 ship
    assert_contains "$output" "app.log, line 4: bad $packer data"
  done
}

@test "a follower reads each member of an archive as it comes" {
  printf '\x1f' >app.log
  background klog-append data/t --source app -f app.log
  wait_until test -e data/t-0/klog.source.app
  echo 1 | gzip | tail -c +2 >>app.log
  wait_until has_records 1
  echo 2 | gzip >>app.log
  wait_until has_records 2
  assert_stored '1|2|'
}

@test "a file with only CR line ends is held back with exit status 4, and is never one record" {
  printf 'a\rb\r' >app.log
  run -4 ship
  assert_contains "$output" "use -D '\\r'"
  mv app.log app.log.1
  printf 'c\r' >app.log
  run -1 ship
  ship -D '\r'
  assert_stored 'a|b|c|'
}

@test "lines without a key stay in one partition, also when the topic grows" {
  seq 50 >app.log
  ship --partitions 3
  klog-topic alter data/t --partitions 7 2>/dev/null
  seq 51 100 >>app.log
  ship
  klog-read data/t | assert_same_file - app.log
  assert_equal "$(klog-read data/t -F '%p\n' | uniq | wc -l)" 1
}

@test "keys and --partitioner round-robin still spread the lines" {
  seq -f %g:v 50 >app.log
  ship --partitions 3 -K :
  klog-append data/u --source app --partitions 3 --partitioner round-robin app.log
  for name in t u; do
    assert_equal "$(klog-read "data/$name" -F '%p\n' | sort -u | xargs)" "0 1 2"
  done
}
