#!/usr/bin/env bats
# Many processes on one topic, and the signals that end them.
# bats file_tags=urls

load support
load topics

# count_for_ever NAME: NAME 1, NAME 2 and so on, slowly enough for the writers to take turns.
count_for_ever() {
  local next
  for ((next = 1; ; next += 200)); do
    seq -f "$1 %.0f" "$next" $((next + 199)) || return
    sleep 0.05
  done
}

# write_for_ever NAME ARGUMENT...
write_for_ever() {
  exec klog-append "${@:2}" --print-offsets >"offsets.$1" < <(count_for_ever "$1" 2>/dev/null)
}

@test "16 writers, half of them killed, leave no gap and keep every promise, and a follower sees the same" {
  local syncs=(batch never exit) codecs=(none gzip snappy lz4 zstd) writers=()
  klog-topic create "$(topic)" -c segment.bytes=128K
  background klog-read "$(topic)" -f -F '%o %s\n' >followed
  for n in {0..15}; do
    background write_for_ever "w$n" "$(topic)" "$(durability "${syncs[n % 3]}")" \
      -z "${codecs[n % 5]}" --batch-size 1K
    writers+=($!)
  done
  for n in {0..15}; do
    wait_until has_lines "offsets.w$n" 400
  done
  for n in {0..7}; do
    kill -KILL "${writers[n]}"
    assert_exit "${writers[n]}" 137
  done
  for n in {8..15}; do
    wait_until has_lines "offsets.w$n" $(($(wc -l <"offsets.w$n") + 1))
    kill -TERM "${writers[n]}"
  done
  for n in {8..15}; do
    assert_exit "${writers[n]}" 143
  done
  klog-append "$(topic)" <<<'last 1'

  klog-read "$(topic)" -F '%o %s\n' >stored
  assert_equal "$(awk '$1 != NR - 1 || $3 != ++count[$2]' stored | head)" ''
  for n in {0..15}; do
    awk -v name="w$n" '$2 == name { print "0\t" $1 }' stored >places
    # A killed writer may have stored more than it could say.
    ((n >= 8)) || truncate --size="<$(wc -c <"offsets.w$n")" places
    assert_same_file places "offsets.w$n"
  done
  wait_until has_lines followed "$(wc -l <stored)"
  assert_same_file followed stored
}

# bats test_tags=paths
@test "a writer that is killed at any of its writes and syncs blocks nobody and leaves no gap" {
  seq 3 >lines
  for call in pwrite64 fdatasync fsync; do
    for ((nth = 1; ; nth++)); do
      rm -rf data
      run --separate-stderr strace -o /dev/null -e "inject=$call:signal=KILL:when=$nth" \
        klog-append data/t -c segment.bytes=150 --batch-size 1 --sync batch --print-offsets lines
      ((status != 0)) || break
      assert_status 137
      stored=$(klog-append data/t --print-offsets <<<next | cut -f 2)
      ((stored >= ${#lines[@]}))
      klog-read data/t | cmp - <(seq "$stored" && echo next)
    done
    ((nth > 1))
  done
}

# bats test_tags=paths
@test "writers that race to create a topic share one, and one of those that expect offset 0 wins" {
  for n in {1..8}; do
    background klog-append "$(topic)" --partitions 4 <<<"$n"
    background klog-append data/once --expect-offset 0 < <(seq -f "$n.%g" 3) 2>>messages
  done
  wait "${background_pids[@]}" || true
  assert_equal "$(klog-read "$(topic)" | sort | xargs)" '1 2 3 4 5 6 7 8'
  assert_matches "$(klog-read data/once | xargs)" '^(.)\.1 \1\.2 \1\.3$'
  assert_equal "$(grep -c 'is 3, not 0' messages)" 7
}

@test "partitions can be added while a writer and a follower run" {
  start_writer "$(topic)" "$(durability batch)"
  seq 2 >&"$feed"
  wait_until has_lines offsets 2
  background klog-read "$(topic)" -f "${ALERT[@]}" -F '%s\t%p\t%o\n' >seen
  wait_until has_lines seen 2
  klog-topic alter "$(topic)" --partitions 3
  seq 3 8 >&"$feed"
  wait_until has_lines offsets 8
  assert_equal "$(ends "$(topic)")" '4 2 2'
  wait_until has_lines seen 8
  sort -n seen | diff - <(seq 8 | paste - offsets)
}

@test "a follower of a directory sees new topics, and one that was deleted and made again" {
  klog-append "$(topic a)" <<<1
  background klog-read "$PLACE" -f "${ALERT[@]}" -F '%t:%o:%s\n' >seen
  wait_until has_lines seen 1
  klog-append "$(topic b)" <<<2
  wait_until has_lines seen 2
  klog-topic delete "$(topic a)"
  klog-append "$(topic a)" <<<3
  wait_until has_lines seen 3
  assert_equal "$(xargs <seen)" 'a:0:1 b:0:2 a:0:3'
}

@test "a follower begins at --tail, ends at --to, and does not wake while nothing happens" {
  seq 0 4 | klog-append "$(topic)"
  background klog-read "$(topic)" -f --tail 1 --to 7 >seen
  follower=$!
  wait_until has_lines seen 1
  klog-append "$(topic)" <<<5
  wait_until has_lines seen 2
  sleeps_through_a_read() { sleeps_through "$follower" klog-read "$(topic)" -f --from latest --timeout 300ms; }
  wait_until sleeps_through_a_read
  seq 6 9 | klog-append "$(topic)"
  assert_exit "$follower" 0
  assert_equal "$(xargs <seen)" '4 5 6'
}

@test "on SIGINT, SIGTERM or SIGHUP a writer stores the whole lines that it has read" {
  for signal in INT TERM HUP; do
    rm -f input
    start_writer "$(topic "$signal")" --linger 1h
    # More than a pipe holds, so that the writer has read the whole lines when this returns.
    printf 'a\nb\n%0200000d' 0 >&"$feed"
    kill "-$signal" "$writer"
    assert_exit "$writer" $((128 + $(kill -l "$signal")))
    assert_read 'a b' "$(topic "$signal")"
    assert_equal "$(xargs <offsets)" '0 0 0 1'
  done
}

# bats test_tags=paths
@test "nothing is written while Kafka holds the directory, but it can be read" {
  klog-append data/t <<<a
  background /usr/bin/python3 -uc \
    'import fcntl, signal; lock = open("data/.lock", "w"); fcntl.lockf(lock, fcntl.LOCK_EX); print(); signal.pause()' >held
  wait_until has_lines held 1
  assert_refused 1 "Kafka is running on data (process $! holds" klog-append data/t <<<b
  assert_refused 1 'Kafka is running' klog-topic delete data/t
  assert_read a data/t
}
