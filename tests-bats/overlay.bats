#!/usr/bin/env bats
# Topics in the lower layer of an overlay file system, as a container image has them.

load support
load server

setup() {
  enter_test
  local reason
  mkdir layers && mount_small_disk layers 64M
  mkdir layers/{lower,upper,work} merged
  seq 3 | klog-append layers/lower/data/t --partitions 2 -p 0
  klog-read layers/lower/data/t -g g -n 1 >/dev/null
  reason=$(mount -t overlay klog-test -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work merged 2>&1) ||
    skip "cannot mount an overlay: ${reason%%$'\n'*}"
  mount_points+=("$PWD/merged")
}

@test "followers of a topic in the lower layer get what is written to it" {
  background klog-read merged/data/t -f >plain 2>messages
  background klog-read merged/data/t -f -g g >member 2>>messages
  background klog-replicate merged/data copy 2>>messages
  wait_until has_lines plain 3
  wait_until has_lines member 2
  wait_until klog-read copy/t -n 3 --timeout 1s
  for partition in 0 1; do klog-append merged/data/t -p $partition <<<"new$partition"; done
  wait_until has_lines plain 5
  wait_until has_lines member 4
  klog-read copy/t -f -n 5 --timeout 60s >copied
  assert_equal "$(sort plain | xargs), $(sort member | xargs)" "1 2 3 new0 new1, 2 3 new0 new1"
  assert_equal "$(sort copied)" "$(sort plain)"
  assert_equal "$(<messages)" ""
}

@test "a server serves and writes a topic in the lower layer" {
  start_server merged/data
  background klog-read "$KAFKA_URL/t" -f >followed
  wait_until has_lines followed 3
  klog-append merged/data/t -p 0 <<<4
  klog-append "$KAFKA_URL/t" -p 0 <<<5
  wait_until has_lines followed 5
  assert_equal "$(xargs <followed)" "1 2 3 4 5"
}

@test "a topic in the lower layer is trimmed, compacted and deleted, and so is a group" {
  klog-topic trim merged/data/t-0 --before 2
  klog-compact merged/data/t --roll --force
  assert_equal "$(klog-read merged/data/t)" 3
  klog-group delete merged/data g
  klog-topic delete merged/data/t
  assert_equal "$(find merged/data -name 't[-.]*')" ""
  klog-append merged/data/t <<<new
  assert_equal "$(klog-read merged/data/t -g g)" new
  klog-check merged/data
}
