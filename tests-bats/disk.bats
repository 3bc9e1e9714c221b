#!/usr/bin/env bats
# Full disks, permissions, links, torn and damaged segments, and files from a newer klog.

load support
load topics

need_root() {
  ((EUID == 0)) || skip 'needs root'
}

# assert_true_count TARGET: the last `run` said how many of the numbers from 1 on are stored, and so they are.
assert_true_count() {
  assert_matches "$stderr" $'^[^\n]*\\(([1-9][0-9]*) records stored\\)$'
  klog-read "$1" | cmp - <(seq "${BASH_REMATCH[1]}")
}

# One batch of 69 bytes for each of a, b and c.
three_batches() {
  printf '%s\n' a b c | klog-append data/t --linger 1m --batch-size 1
  log=$(segment data/t-0)
}

# overwrite FILE POSITION
overwrite() {
  printf X | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "on a full disk the count is true, reading works, and appends go on once there is room" {
  mount_small_disk data 2m
  head -c 500K /dev/zero >data/ballast
  assert_refused 1 'No space left on device' klog-append data/t < <(seq 1000000)
  cp /dev/zero data/rest 2>/dev/null || true
  assert_true_count data/t
  count=${BASH_REMATCH[1]}
  assert_refused 1 'No space left on device (0 records stored)' klog-append data/new <<<a
  rm data/ballast
  klog-append data/t <<<$((count + 1))
  klog-read data/t | cmp - <(seq $((count + 1)))
}

@test "a write that stops halfway leaves a true count and no half batch" {
  assert_refused 1 'File too large' prlimit --fsize=1000000 klog-append data/t < <(seq 1000000)
  assert_true_count data/t
  run -0 klog-append data/t <<<next
  assert_output
  assert_read next data/t --tail 1
}

@test "after a failed sync nothing is acknowledged, and writers refuse until a repair" {
  klog-append data/t <<<a
  assert_refused 1 'Input/output error' \
    strace -o /dev/null -e inject=fdatasync:error=EIO:when=1 klog-append data/t --print-offsets <<<b
  assert_refused 3 'run klog-check --repair' klog-append data/t <<<c
}

@test "a read-only directory refuses writers and serves readers" {
  unprivileged klog-append data/t <<<a
  chmod -R a-w data
  assert_refused 1 'Permission denied (0 records stored)' unprivileged klog-append data/t <<<b
  assert_refused 1 'Permission denied (0 records stored)' unprivileged klog-append data/new <<<b
  assert_refused 1 'Permission denied' unprivileged klog-topic delete data/t
  assert_equal "$(unprivileged klog-read data/t -f -n 1)" a
  unprivileged klog-topic describe data/t
}

@test "reading changes no file" {
  seq 3000 | klog-append data/t -c segment.bytes=8K
  rm data/t-0/*index data/t-0/klog.*
  before=$(find data -printf '%p %s %T@\n')
  assert_read 3000 data/t --tail 1 --since 1h
  klog-topic describe data
  assert_equal "$(find data -printf '%p %s %T@\n')" "$before"
}

@test "what root writes belongs to the owner of the directory, whatever the umask" {
  need_root
  install -d -o nobody -g nogroup -m 750 data
  (umask 077 && seq 100 | klog-append data/t -c segment.bytes=300 && klog-topic alter data/t --partitions 2)
  assert_equal "$(find data -printf '%u:%g\n' | sort -u)" nobody:nogroup
  assert_equal "$(stat -c %a data/t-1 data/t.topic "$(segment data/t-0)" data/t-0/klog.lock | xargs)" '750 640 640 600'
  seq 101 200 | unprivileged klog-append data/t
  assert_equal "$(ends data/t)" '150 50'
}

@test "a directory that a group may write to can be shared" {
  need_root
  install -d -g nogroup -m 770 data
  klog-append data/t <<<a
  unprivileged klog-append data/t <<<b
  unprivileged klog-topic alter data/t --partitions 2
  assert_read 'a b' data/t
}

@test "a log directory and a partition may be symbolic links" {
  klog-append real/t <<<a
  ln -s real data
  mv real/t-0 elsewhere
  ln -s ../elsewhere real/t-0
  klog-append data/t <<<b
  assert_read 'a b' data/t
}

@test "a symbolic link inside a partition is not followed" {
  echo untouched >outside
  for name in klog.lock klog.hint klog.state 00000000000000000000.{index,timeindex,log}; do
    rm -rf data
    klog-append data/t <<<a
    ln -sf "$PWD/outside" "data/t-0/$name"
    run klog-append data/t <<<b
    assert_equal "$(<outside)" untouched
    [[ $name == *index ]] || assert_contains "$output" 'it is a symbolic link'
  done
  assert_refused 1 'it is a symbolic link' klog-read data/t
  klog-topic delete data/t
  assert_equal "$(<outside)" untouched
}

@test "a torn tail is not read, and the next writer keeps it in a side file" {
  three_batches
  head -c 40 "$log" >torn
  cat torn >>"$log"
  assert_read 'a b c' data/t
  klog-append data/t <<<d
  assert_read '0a 1b 2c 3d' data/t -F '%o%s\n'
  assert_same_file data/t-0/klog.aside.* torn
}

@test "damage stops a reader with status 3, and --skip-damaged goes on after it" {
  three_batches
  overwrite "$log" 136
  run -3 klog-read data/t
  assert_matches "$output" "^a.klog-read: $log at byte 69: .*CRC.*--skip-damaged"
  run -3 klog-read data/t --skip-damaged
  assert_matches "$output" "^a.klog-read: $log at byte 69: .*; skipped.c$"
}

@test "a writer never cuts off synced bytes that are damaged or short" {
  three_batches
  cp "$log" whole
  overwrite "$log" 205
  assert_refused 3 'run klog-check --repair' klog-append data/t <<<d
  head -c -5 whole >"$log"
  assert_refused 3 'run klog-check --repair' klog-append data/t <<<d
  assert_equal "$(wc -c <"$log")" 202
}

@test "wrong indexes and a wrong hint cost only time" {
  seq 0 9999 | klog-append data/t -c segment.bytes=32K --batch-size 1K
  for file in data/t-0/*index data/t-0/klog.hint; do
    seq 100 >"$file"
  done
  assert_read 5000 data/t --from 5000 -n 1
  assert_read 0 data/t --since 1h -n 1
  klog-append data/t <<<10000
  assert_read '9999:9999 10000:10000' data/t --tail 2 -F '%o:%s\n'
}

@test "each file of a newer klog is refused, and left as it is" {
  klog-append original/t <<<a
  klog-topic alter original --defaults -c segment.ms=1d
  for file in t.topic klog.defaults t-0/klog.state t-0/klog.hint; do
    rm -rf data
    cp -r original data
    if [[ $file == t-0/* ]]; then
      kafka_python raise_version "data/$file"
    else
      sed -i 's/^version=.*/version=3/' "data/$file"
    fi
    cp "data/$file" newer
    assert_refused 1 "data/$file: a newer klog wrote this" klog-append data/t <<<b
    run -1 klog-topic describe data/t
    assert_contains "$output" 'so upgrade it'
    assert_same_file "data/$file" newer
  done
}
