#!/usr/bin/env bats
# Retention and compaction together, beside live writers and followers.

load support

# write NAME: until the file `stop` appears. Half of the records have a key of their own, which compaction
# must keep; the others replace each other. NAME.count ends up with the number of the last.
write() {
  local last=0
  until [[ -e stop ]]; do
    seq $((last + 1)) $((last + 100)) | sed "s/.*/$1-&:$1 &\nhot-$1:hot/" |
      klog-append data/t -K : --batch-size 500 --sync never
    last=$((last + 100))
  done
  echo "$last" >"$1.count"
}

# maintain LOG RETAIN_OPTION...: until the file `stop` appears.
maintain() {
  until [[ -e stop ]]; do
    klog-retain data --json "${@:2}" >>"$1.retained"
    klog-compact data --roll --force --json >>"$1.compacted"
    echo round >>"$1.rounds"
  done
}

# Starts three writers and two overlapping maintainers, and stops them once both have been round many times.
churn() {
  local name workers=()
  for name in a b c; do
    background write "$name" 2>>errors
    workers+=("$!")
  done
  for name in one two; do
    background maintain "$name" "$@" 2>>errors
    workers+=("$!")
  done
  wait_until has_churned
  touch stop
  for name in "${workers[@]}"; do wait "$name" || fail "a worker failed: $(<errors)"; done
  klog-append data/t -k end -p 0 <<<end
  klog-append data/t -k end -p 1 <<<end
  wait_until has_seen_the_end
  assert_equal "$(<errors)" ""
}

has_churned() {
  [[ -s errors ]] || {
    has_lines one.rounds 15 && has_lines two.rounds 15 && grep -qs '"action":"delete"' ./*.retained &&
      grep -qs '"action":"merge"' ./*.compacted
  }
}

has_seen_the_end() {
  (($(grep -c ' end$' seen) == 2)) || ! kill -0 "$follower"
}

follow() {
  klog-topic create data/t --partitions 2 -c cleanup.policy=compact,delete -c segment.bytes=4K
  touch errors
  background klog-read data/t -f -F '%p %o %s\n' "$@" >seen 2>follower.errors
  follower=$!
}

assert_offsets_rise() {
  assert_equal "$(awk '($1 in last) && $2 <= last[$1] { print } { last[$1] = $2 }' seen)" ""
}

@test "a follower that retention waits for gets every surviving record once" {
  follow -g follower
  klog-append data/t -k hot <<<hot
  wait_until has_committed
  churn --max-size 8K --keep-unread follower
  assert_equal "$(<follower.errors)" ""
  assert_offsets_rise
  for name in a b c; do
    assert_equal "$(awk -v name="$name" '$3 == name { print $4 }' seen | sort -n)" "$(seq "$(<"$name.count")")"
  done
  klog-check data
}

has_committed() {
  [[ -z $(klog-retain data --dry-run --keep-unread follower 2>&1 >/dev/null) ]]
}

@test "a follower that retention overtakes names what it lost, and misses nothing that is still there" {
  follow
  churn --max-size 8K
  kill -0 "$follower"
  assert_equal "$(grep -v 'deleted before being read' follower.errors)" ""
  assert_offsets_rise
  assert_equal "$(comm -13 <(sort seen) <(klog-read data/t -F '%p %o %s\n' | sort))" ""
  klog-check data
}
