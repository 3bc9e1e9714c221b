#!/usr/bin/env bats
# A writer on a path that dies in its transaction, beside readers, servers, copies and maintenance.

load support
load topics
load server
load dead_writers

setup() {
  enter_test
  klog-append data/t <<<first
}

@test "a killed writer holds back no reader, also one who may not write" {
  halt_atomic undecided STOP data/t
  klog-append data/t <<<behind
  run -0 --separate-stderr unprivileged klog-read data/t
  assert_output first
  assert_contains "$stderr" 'still open'
  kill -KILL "$halted"
  wait "$halted_tracer" || true
  before=$(fingerprint data)
  run -0 unprivileged klog-read data/t
  assert_output first behind
  assert_read behind data/t --tail 1
  assert_equal "$(fingerprint data)" "$before"
}

@test "a writer that is killed after its decision has committed, for a reader who may not write" {
  halt_atomic decided KILL data/t
  has_markers 0 data/t-0
  run -0 unprivileged klog-read data/t
  assert_output first x1 x2 x3 x4
}

@test "a follower that waits for a writer goes on when that is killed" {
  background klog-read data/t -f >seen
  background klog-read data/t -f -g g >seen-in-group
  wait_until has_lines seen 1
  wait_until has_lines seen-in-group 1
  halt_atomic decided STOP data/t
  klog-append data/t <<<behind
  assert_equal "$(cat seen seen-in-group | xargs)" 'first first'
  kill -KILL "$halted"
  wait_until has_lines seen 6
  wait_until has_lines seen-in-group 6
  assert_equal "$(xargs <seen)" 'first x1 x2 x3 x4 behind'
  has_markers 0 data/t-0
}

@test "a server writes the markers of a killed writer for its consumers, at once or when it starts" {
  halt_atomic decided KILL data/t
  start_server
  background klog-read "$KAFKA_URL/t" -f >seen
  wait_until has_lines seen 5
  halt_atomic undecided STOP data/t
  klog-append "$ZMQ_URL/t" <<<behind
  assert_read 'first x1 x2 x3 x4' "$ZMQ_URL/t"
  kill -KILL "$halted"
  wait_until has_lines seen 6
  assert_equal "$(xargs <seen)" 'first x1 x2 x3 x4 behind'
  has_markers 2 data/t-0
  stop_server
  klog-check data
}

@test "a writer that is only slow keeps its transaction beside a server, retention and compaction" {
  start_server data --maintain 50ms
  halt_atomic undecided STOP data/t
  klog-retain data
  klog-compact data --roll
  klog-check data --repair
  klog-append data/t --atomic <<<behind
  has_markers 1 data/t-0
  kill -CONT "$halted"
  assert_exit "$halted_tracer" 0
  assert_read 'first x1 x2 x3 x4 behind' "$KAFKA_URL/t"
}

@test "the next writer, member or maintenance run writes the missing markers" {
  expected=0
  for command in 'klog-append data/other /dev/null' 'klog-read data/warm-up -g g' 'klog-retain data' \
    'klog-compact data' 'klog-check data --repair'; do
    halt_atomic undecided KILL data/t
    klog-retain data --dry-run
    klog-check data
    has_markers "$expected" data/t-0
    $command
    has_markers $((++expected)) data/t-0
  done
  assert_read first data/t
}

@test "a copy waits for the marker of a killed writer, and then reads as its source" {
  halt_atomic decided KILL data/t
  klog-replicate data copy --once
  assert_read first copy/t
  klog-retain data
  klog-replicate data copy --once
  assert_read 'first x1 x2 x3 x4' copy/t
}

@test "a transaction that has lost its marker fails a reader, until an operator or a server aborts it" {
  lose_marker() {
    halt_atomic undecided KILL data/t
    cp -a data/t-0 restored
    klog-retain data
    rm -r data/t-0
    mv restored data/t-0
    klog-append data/t <<<"$1"
  }
  lose_marker behind
  run -3 --separate-stderr klog-read data/t
  assert_output first
  assert_matches "$stderr" 'has lost its marker.* run: klog-topic transactions data/t-0 --abort [0-9]+'
  run -3 klog-read data/t -f
  klog-topic transactions data/t-0 --abort "$(grep -oP -- '--abort \K\d+' <<<"$output")"
  assert_read 'first behind' data/t

  lose_marker last
  start_server data -c transaction.orphan.check.interval.ms=50
  wait_until assert_read 'first behind last' "$KAFKA_URL/t"
}

@test "a topic that is deleted or made again does not trouble the transaction of a killed writer" {
  halt_atomic decided KILL data/t
  rm -r data/t-0 data/t.topic
  klog-append data/t <<<anew
  klog-append data/t --atomic <<<again
  assert_equal "$(klog-read data/t -F '%o:%s\n' | xargs)" '0:anew 1:again'
}

@test "the transaction of a stopped writer is listed with its process, and an abort makes its commit fail" {
  halt_atomic undecided STOP data/t
  klog-append data/t <<<behind
  assert_equal "$(klog-topic transactions data --json | jq -c '[.id, .process, .state, .topic, .first_offset]')" \
    "[\"klog.local.0\",$halted,\"ongoing\",\"t\",1]"
  klog-topic transactions data --abort klog.local.0
  assert_read 'first behind' data/t
  kill -CONT "$halted"
  assert_exit "$halted_tracer" 4
  assert_contains "$(<halted.messages)" 'somebody has aborted the transaction klog.local.0 (0 records stored)'
  assert_read 'first behind' data/t
}
