#!/usr/bin/env bats
# klog-compact as an operator runs it.

load support

# write_updates TARGET [FLAG...]: 3,000 records over 100 keys, in small segments.
write_updates() {
  seq 3000 | awk '{ print "k" $1 % 100 ":value-" $1 }' |
    klog-append "$1" -K : --batch-size 1k -c cleanup.policy=compact -c segment.bytes=8k "${@:2}"
}

count() {
  klog-read "$@" | wc -l
}

# fingerprint DIRECTORY: the names, times and contents of its files.
fingerprint() {
  find "$1" -type f -printf '%p %i %T@ ' -exec cksum {} \; | sort
}

compacts_to() {
  klog-compact "$1" && (($(count "$1") == $2))
}

is_nowhere() {
  klog-compact data && ! grep -rq "$1" data
}

@test "a run is silent, keeps the newest record of each key at its offset, and a second changes nothing" {
  write_updates data/t -z zstd
  local expected before
  expected=$(klog-read data/t -F '%o %T %k %s\n' | tail -n 100)
  run klog-compact data --roll
  assert_status 0
  assert_output
  assert_equal "$(klog-read data/t -F '%o %T %k %s\n')" "$expected"
  before=$(fingerprint data)
  klog-compact data --roll --force
  assert_equal "$(fingerprint data)" "$before"
}

@test "a dry run changes nothing, and prints the plan that a real run carries out" {
  write_updates data/t --partitions 2
  local before plan
  before=$(fingerprint data)
  plan=$(klog-compact data --roll --dry-run --json)
  run klog-compact data --dry-run
  assert_matches "$output" 'rewrite .* replaced or aborted.*keep .* active'
  assert_equal "$(fingerprint data)" "$before"
  assert_equal "$(klog-compact data --roll --json)" "$plan"
  assert_equal "$(cat data/t-*/*.log | wc -c)" "$(jq -s 'map(.kept_bytes) | add' <<<"$plan")"
}

@test "another policy yields only to --force on the topic's name, and records without a key stay" {
  printf 'a:1\na:2\n' | klog-append data/t --linger 1m -K :
  echo keyless | klog-append data/t
  klog-compact data --roll --force
  run klog-compact data/t --roll
  assert_status 1
  assert_contains "$output" "--force"
  assert_equal "$(count data/t)" 3
  klog-compact data/t --roll --force
  assert_equal "$(klog-read data/t | xargs)" "2 keyless"
}

@test "a directory of Kafka's is touched only with explicit flags" {
  write_updates own/t
  mkdir -p data/t-0
  cp own/t-0/0* data/t-0
  touch data/meta.properties data/.kafka_cleanshutdown
  local before
  before=$(fingerprint data)
  klog-compact data --roll --force
  assert_equal "$(fingerprint data)" "$before"
  klog-compact data/t --roll --force
  assert_equal "$(count data/t)" 100
  run klog-compact data/t --erase k1
  assert_status 4
  assert_contains "$output" "other replicas"
  assert_equal "$(count data/t)" 99
}

@test "a million keys twice in one segment are compacted in 1 MiB" {
  { seq -f '%.0f:old' 1000000 && seq -f '%.0f:new' 1000000; } | klog-append data/t -K : -c cleanup.policy=compact
  run klog-compact data --roll --memory 1M -v
  assert_matches "$output" 'kept 1000000 of 2000000 records.* passes'
  assert_same_file <(klog-read data/t -K :) <(seq -f '%.0f:new' 1000000)
}

@test "a damaged partition is named and left alone, and the others are compacted" {
  local partition before
  for partition in 0 1 2; do write_updates data/t --partitions 3 -p "$partition"; done
  printf X | dd of=data/t-1/00000000000000000000.log bs=1 seek=2000 conv=notrunc status=none
  before=$(fingerprint data/t-1)
  run klog-compact data
  assert_status 3
  assert_contains "$output" "data/t-1/00000000000000000000.log at byte"
  assert_equal "$(fingerprint data/t-1)" "$before"
  (($(count data/t-0) < 1000 && $(count data/t-2) < 1000))
}

@test "with too little room it says how much it needs, and leaves all as it was" {
  mount_small_disk disk 1m
  write_updates disk/t
  cat /dev/zero >disk/filler 2>/dev/null || true
  local before
  before=$(fingerprint disk)
  run klog-compact disk
  assert_status 1
  assert_matches "$output" 'needs [0-9.]+ KiB of free space'
  assert_equal "$(fingerprint disk)" "$before"
}

@test "a tombstone outlives backdated files, and goes after its time without new data" {
  printf 'k:v\nk:\n' | klog-append data/t --linger 1m -K : -Z -c cleanup.policy=compact -c delete.retention.ms=1h
  printf 'k:v\nk:\n' | klog-append data/brief --linger 1m -K : -Z -c cleanup.policy=compact -c delete.retention.ms=200
  local tombstone
  tombstone=$(klog-read data/t --from 1 --json)
  klog-compact data --roll
  assert_equal "$(count data/brief)" 1
  touch -d 2001-01-01 data/t-0/*
  printf 'other:1\nother:2\n' | klog-append data/t -K :
  klog-compact data --force --roll
  assert_equal "$(klog-read data/t --json -k k)" "$tombstone"
  assert_equal "$(klog-read data/t -k other)" 2
  wait_until compacts_to data/brief 0
}

@test "on a quiet topic a deleted value leaves the disk after max.compaction.lag.ms" {
  printf 'k:SECRET\nk:\n' | klog-append data/t --linger 1m -K : -Z -c cleanup.policy=compact -c max.compaction.lag.ms=1000
  grep -rq SECRET data
  wait_until is_nowhere SECRET
}

@test "from every offset a reader reaches the end, past a batch without its tail and an emptied segment" {
  klog-topic create data/t -c cleanup.policy=compact -c segment.bytes=100
  local batch from
  for batch in 'a:1 b:1 c:1' 'b:2 c:2' 'b:3 c:3'; do tr ' ' '\n' <<<"$batch" | klog-append data/t -K :; done
  klog-compact data --roll
  assert_equal "$(klog-read data/t --raw | od -An -j 23 -N 4 -t u4 --endian=big | xargs)" 2
  for from in {0..7}; do
    assert_equal "$(klog-read data/t --from "$from" -F '%o\n')" "$(printf '%s\n' 0 5 6 | awk "\$1 >= $from")"
  done
}

@test "--erase takes a key's values from every file, and names a side file that may hold more" {
  write_updates data/t --partitions 2
  echo 'k7:SECRET' | klog-append data/t -K : -p 0
  echo 'k7:SECRET' | klog-append data/t -K : -p 1
  klog-compact data/t --erase k7
  run ! grep -rq SECRET data
  assert_equal "$(count data/t -k k7) $(count data/t --latest)" "0 99"

  # What a killed writer leaves.
  echo 'k7:SECRET' | klog-append other/t -K :
  local logs=(data/t-0/*.log)
  head -c -1 other/t-0/*.log >>"${logs[-1]}"
  run klog-compact data/t --erase k7
  assert_status 4
  assert_contains "$output" "data/t-0/klog.aside."
  rm data/t-0/klog.aside.*
  klog-compact data/t --erase k7
  run ! grep -rq SECRET data
}

@test "--erase does not succeed on a topic or a partition that it has not reached" {
  echo k:SECRET | klog-append data/users -K :
  run -1 klog-compact data --topics user --erase k
  assert_contains "$output" "matches no topic"

  mv data/users-0 unmounted
  ln -s ../disk data/users-0
  run -4 klog-compact data/users --erase k
  assert_contains "$output" "data/users-0 may hold the key"

  mv unmounted disk
  cp -r disk data/users-5
  run -4 klog-compact data/users --erase k
  assert_contains "$output" "data/users-5/00000000000000000000.log holds a value"
  rm -r data/users-5
  klog-compact data --topics users --erase k
  run ! grep -Rq SECRET data
}

@test "wrong usage is refused before anything changes" {
  write_updates data/t --partitions 2
  run -2 klog-compact data --erase k1
  run -2 klog-compact data/t-0 --erase k1
  run -2 klog-compact data --memory 1
  run -2 klog-compact data/t-0/00000000000000000000.log
  assert_equal "$(count data/t)" 3000
}

@test "runs that overlap are silent and agree" {
  write_updates data/t --partitions 4
  local pids=() pid
  for _ in 1 2 3 4; do
    background klog-compact data --roll --force 2>>noise
    pids+=("$!")
  done
  for pid in "${pids[@]}"; do wait "$pid"; done
  assert_equal "$(<noise)$(count data/t)" 100
}

@test "root leaves a user's files to that user" {
  ((EUID == 0)) || skip "needs root"
  printf 'a:1\na:2\n' | unprivileged klog-append data/t -K : -c cleanup.policy=compact
  klog-compact data --roll
  assert_equal "$(count data/t) $(find data ! -user nobody)" "1 "
}

@test "in a narrow terminal each reason has a line of its own" {
  write_updates data/t
  script -qec 'stty cols 80; NO_COLOR=1 klog-compact data --dry-run' /dev/null | tr -d '\r' >narrow
  (($(wc -L <narrow) <= 80))
  grep -qx '    active' narrow
  script -qec 'stty cols 200; NO_COLOR=1 klog-compact data --dry-run' /dev/null | tr -d '\r' >wide
  assert_same_file wide <(klog-compact data --dry-run)
}

@test "a terminal shows a progress bar, which is erased" {
  printf 'a:1\na:2\n' | klog-append data/t --linger 1m -K : -c cleanup.policy=compact
  # The bar appears only after a moment, so the first sync is made to take one.
  TERM=xterm script -qec 'strace -o trace -e inject=fsync,fdatasync:delay_exit=400ms:when=1 klog-compact data --roll' \
    /dev/null >screen
  assert_matches "$(<screen)" $'t-0: .*\\[[#-]+\\] +[0-9]+%\r\e\\[K$'
}
