#!/usr/bin/env bats
# klog-append --atomic and --expect-offset store all of their input or none of it.
# bats file_tags=urls

load support
load topics

count() {
  klog-read "$@" | wc -l
}

# Of more than the 2 MiB that wait in memory.
long_input() {
  seq -f '%0100g' 40000
}

@test "--atomic stores all input, from a pipe or from files, with one marker in each partition" {
  long_input >long
  seq 3 | klog-append "$(topic)" --partitions 3 --atomic -v 2>messages
  assert_contains "$(<messages)" '3 records stored'
  assert_equal "$(ends "$(topic)")" '2 2 2'
  long_input | klog-append "$(topic piped)" --atomic
  klog-read "$(topic piped)" | cmp - long
  klog-append "$(topic files)" --atomic -z lz4 long long
  klog-read "$(topic files)" | cmp - <(cat long long)
  klog-check data
}

@test "--atomic writes nothing for empty input, and no marker to a partition without records" {
  klog-append "$(topic)" --partitions 2 --atomic </dev/null
  klog-append "$(topic)" --atomic -p 1 <<<a
  assert_equal "$(ends "$(topic)")" '0 2'
}

@test "a bad line aborts --atomic, unless --skip-bad passes over it" {
  { long_input | sed 's/^/k:/' && echo bad; } >lines
  assert_refused 1 '(0 records stored)' klog-append "$(topic)" --atomic -K : --print-offsets lines
  assert_refused 1 'line 40001' klog-append "$(topic)" --atomic -K : < <(cat lines)
  klog-append "$(topic)" <<<behind
  assert_read behind "$(topic)"
  klog-append "$(topic)" --atomic -K : --skip-bad lines 2>/dev/null
  assert_equal "$(count "$(topic)")" 40001
}

@test "a slow pipe into --atomic holds no reader back, and a signal stores nothing" {
  klog-topic create "$(topic)"
  start_writer "$(topic)" --atomic
  long_input >&"$feed"
  klog-append "$(topic)" <<<meanwhile
  assert_read meanwhile "$(topic)" --isolation uncommitted
  kill -TERM "$writer"
  assert_exit "$writer" 143
  assert_contains "$(<messages)" '(0 records stored)'
  assert_equal "$(<offsets)$(ends "$(topic)")" 1
}

@test "--atomic prints the offsets in the order of the input" {
  seq -f 'k%g:v' 500 | klog-append "$(topic)" --partitions 4 -K : --atomic --batch-size 200 --print-offsets >offsets
  diff <(paste offsets <(seq -f 'k%g' 500) | sort) <(klog-read "$(topic)" -F '%p\t%o\t%k\n' | sort)
}

@test "--atomic needs no more memory for more input" {
  head -c 120M /dev/zero | tr '\0' x | fold -w 1023 |
    /usr/bin/time -o peak -f %M klog-append "$(topic)" --atomic --partitions 2
  (($(<peak) < 60000)) || fail "it took $(<peak) KiB"
  assert_equal "$(count "$(topic)")" 123001
}

# bats test_tags=paths
@test "--atomic refuses the options that contradict it" {
  for option in --expect-offset=0 --source=s --sync=never --linger=1s --acks=1; do
    assert_refused 2 --atomic klog-append data/t --atomic "$option" /dev/null
  done
  assert_nothing_made
}

# bats test_tags=paths
@test "a full disk aborts --atomic and --expect-offset, and holds no reader back" {
  long_input >long
  mount_small_disk data 6m
  klog-append data/t <<<first
  assert_refused 1 'No space left on device (0 records stored)' klog-append data/t --expect-offset 1 long
  assert_equal "$(ends data/t)" 1
  assert_refused 1 'No space left on device (0 records stored)' klog-append data/t --atomic < <(cat long)
  run -0 klog-read data/t
  assert_output first
  klog-append data/t <<<next
  assert_read 'first next' data/t
}

# each_kill CHECK COMMAND...: kills the command at each of its writes, syncs and renames, on a copy of "before".
each_kill() {
  local call nth
  for call in pwrite64 fdatasync fsync rename; do
    for ((nth = 1; ; nth++)); do
      rm -rf data
      cp -a before data
      run strace -o /dev/null -e "inject=/^$call:signal=KILL:when=$nth" "${@:2}"
      ((status != 0)) || break
      assert_status 137
      run -0 klog-read data/t
      echo "${#lines[@]}" >>counts
      "$1" "${#lines[@]}"
    done
  done
  assert_equal "$(sort -un counts | xargs)" '1 7'
}

reads_the_same_with_markers() {
  klog-append data/t <<<next
  assert_equal "$(count data/t)" $(($1 + 1))
}

# bats test_tags=paths
@test "--atomic that is killed at any of its writes and syncs stores all or nothing" {
  klog-append before/t --partitions 2 --atomic <<<first
  seq 6 >input
  each_kill reads_the_same_with_markers klog-append data/t --atomic --batch-size 80 input
}

goes_on_at() {
  klog-append data/t --expect-offset "$1" <<<next
  [[ ! -e data/t-0/klog.append.tmp ]]
  klog-check data
}

# bats test_tags=paths
@test "--expect-offset that is killed at any of its writes and syncs stores all or nothing" {
  klog-append before/t <<<first
  seq 6 >input
  each_kill goes_on_at klog-append data/t --expect-offset 1 --batch-size 1 input
}

@test "followers and other writers go on across the segments of --expect-offset" {
  klog-topic create "$(topic)"
  klog-append data/t </dev/null
  background klog-read "$(topic)" -f >seen
  start_writer "$(topic)"
  seq 3 | klog-append data/t --expect-offset 0 --batch-size 1
  echo 4 >&"$feed"
  wait_until has_lines offsets 1
  seq 5 7 | klog-append data/t --expect-offset 4 --batch-size 1
  echo 8 >&"$feed"
  wait_until has_lines seen 8
  assert_equal "$(xargs <seen) $(cut -f 2 offsets | head -n 1)" '1 2 3 4 5 6 7 8 3'
  klog-check data
}
