#!/usr/bin/env bats
# A copy as the source of another: its holes, and the retention that it holds back.

load support
load server
load topics
load copies

# Here the directory `data` is the first copy, and `origin` is its source.

passes_a_hole_at_the_end() {
  seq 3 | klog-append origin/t
  klog-replicate origin data --once
  klog-replicate "$SOURCE" second --once
  seq 4 5 | klog-append origin/t
  klog-topic trim origin/t --before latest
  run -4 klog-replicate origin data --once
  for copy in second new; do
    timeout 30 klog-replicate "$SOURCE" $copy --once
    assert_equal "$(klog-topic describe $copy/t --json | jq .end)" 5
  done
  echo 6 | klog-append origin/t
  klog-replicate origin data --once
  klog-replicate "$SOURCE" second --once
  assert_equal "$(klog-read second/t -F '%o:%s\n' | xargs)" '0:1 1:2 2:3 5:6'
}

@test "a copy that ends in a hole can be copied" {
  each_source passes_a_hole_at_the_end
}

hands_on_what_it_holds_back() {
  append_old origin/own -c retention.ms=1d
  append_old origin/plain
  klog-replicate origin data --once
  run -0 klog-topic describe "$SOURCE"
  assert_matches "$output" 'retention.ms=86400000 +\(1d, source, not applied\)'
  assert_matches "$output" 'retention.ms=604800000 +\(7d, built-in, not applied\)'

  klog-replicate "$SOURCE" standby --once --no-keep-old
  touch --date '30 days ago' standby/*-0/*
  klog-retain standby
  for name in own plain; do assert_read old "standby/$name"; done

  klog-replicate "$SOURCE" second --once
  run -0 klog-cluster promote second
  assert_contains "$output" 'klog-topic alter second/own -c retention.ms=86400000'

  klog-topic alter "$SOURCE/own" -c retention.ms=1d
  assert_matches "$(klog-topic describe "$SOURCE/own")" 'retention.ms=86400000 +\(1d, topic\)'
  klog-replicate "$SOURCE" standby --once --no-keep-old
  klog-retain standby
  assert_read '' standby/own
}

@test "retention that a copy holds back is shown so, and deletes nothing in its standby, on a URL too" {
  each_source hands_on_what_it_holds_back
}
