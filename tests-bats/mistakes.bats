#!/usr/bin/env bats
# What a newcomer meets: slips of the hand, and a terminal of 80 columns.

load support
load server

@test "a mistake is answered with what to do next" {
  klog-append data/orders <<<a
  klog-cluster acl add data --user shop --allow read --topic orders
  while IFS='|' read -r expected line advice; do
    read -ra words <<<"$line"
    run "-$expected" klog "${words[@]}" <<<'no key'
    assert_contains "$output" "$advice"
  done <<'END'
2|append|TARGET is required. A topic (data/orders)
1|append data/orders -K :|--skip-bad passes over it (0 records stored)
2|read data/orders -follow|did you mean --follow?
2|read data/orders --from beginning|earliest or latest
2|read data --topics *|write it like
1|read localhost:9092/orders|a URL begins with kafka://
2|topic --list|write 'klog-topic list'
2|topic create data orders|too many for klog-topic create [OPTION]... TARGET
2|topic create data/x --replication-factor 3|did you mean --replicas?
2|topic trim data/orders|--before is required. The first offset to keep
2|group reset data/orders g --to start|earliest, latest or an offset
2|group run data/orders g grep -q a|put -- before the command
1|group run data/orders g false|--retries and --dead-letter
2|serve data -c log.retention=1|did you mean log.retention.ms?
2|serve data/orders|the one that holds it is data
0|dump data/klog.acls|'klog-cluster acl list'
1|cluster user remove data nobody|klog-cluster user list
END
}

@test "an address without a scheme is still a path, with a warning unless that exists" {
  run -0 klog-append localhost:9092/orders <<<a
  assert_contains "$output" 'is taken as a path'
  run -0 klog-read localhost:9092/orders
  assert_output a
}

@test "a short option takes a value that makes it look like a long one" {
  klog-append data/orders -key <<<a
  assert_equal "$(klog-read data/orders -K :)" ey:a
}

@test "a name may be the letter of an option" {
  echo a >0
  klog-append data/orders 0
  for group in f n p v; do
    assert_equal "$(klog-group run data/orders "$group" -- cat)" a
  done
}

@test "a port that is taken names the option for another" {
  start_server
  for url in "$ZMQ_URL" "$KAFKA_URL"; do
    run -1 klog-serve other --listen "$url"
    assert_contains "$output" 'choose another address with --listen'
  done
}

@test "a table that is too wide for the terminal is folded between its columns, and loses nothing" {
  seq 100 | klog-append data/shop.payments.authorized -c segment.bytes=500
  for command in 'klog-retain data --max-size 1 --dry-run' 'klog-index lookup data --offset 3'; do
    script -qec "stty cols 80; NO_COLOR=1 $command" /dev/null | tr -d '\r' >narrow
    $command >wide
    (($(wc -L <narrow) <= 80 && $(wc -L <wide) > 80))
    assert_equal "$(xargs <narrow)" "$(xargs <wide)"
  done
}
