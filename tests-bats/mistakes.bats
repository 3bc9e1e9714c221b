#!/usr/bin/env bats
# What a newcomer meets: slips of the hand, and a terminal of 80 columns.

load support
load server
load topics

@test "a mistake is answered with what to do next" {
  klog-append data/orders <<<a
  seq 1000 >notes.txt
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
2|read data/orders --max-messages 5|write -n N
2|read data/orders --from-beginning|starts at the beginning unless
2|read data/orders -o -10|--tail N
2|read -b localhost -t orders|like kafka://HOST:9092/TOPIC
2|read data/orders -X sesion.timeout.ms=1|did you mean session.timeout.ms?
2|read data/orders -X retention.ms=1|give it with -c
3|read notes.txt|store it with klog-append
2|append notes.txt data/orders|notes.txt is a file; name a topic
2|append data/new -c log.retention.hours=1|did you mean retention.ms?
2|topic alter data/orders --add-config retention.ms=1|write -c NAME=VALUE
1|compact data/orders|to lose all but each key's newest record
2|topic --list|write 'klog-topic list'
2|topic create data orders|too many for klog-topic create [OPTION]... TARGET
2|topic create data/x --replication-factor 3|did you mean --replicas?
2|topic trim data/orders|--before is required. The first offset to keep
2|group reset data/orders g --to start|earliest, latest or an offset
2|group run data/orders g grep -q a|put -- before the command
1|group run data/orders g false|--retries and --dead-letter
2|serve data -c log.retention=1|did you mean log.retention.ms?
2|serve data/orders|the one that holds it is data
0|dump data/klog.acls|'klog-cluster user list', 'acl list'
1|cluster user remove data nobody|klog-cluster user list
END
}

@test "an address without a scheme is a path only if it says so, or exists" {
  assert_refused 2 'write ./localhost:9092/orders' klog-append localhost:9092/orders <<<a
  [[ ! -e localhost:9092 ]]
  klog-append ./localhost:9092/orders <<<b
  run -0 klog-read localhost:9092/orders
  assert_output b
}

@test "a topic's setting is never dropped in silence" {
  echo retention.ms=-1 >topic.conf
  for command in 'klog-topic create' klog-append; do
    read -ra words <<<"$command data/kept"
    assert_refused 2 'with -c NAME=VALUE' "${words[@]}" --config retention.ms=-1 <<<a
    assert_refused 2 'give it with -c' "${words[@]}" --config topic.conf <<<a
    assert_refused 1 'No such file' "${words[@]}" --config missing.conf <<<a
  done
  [[ ! -e data ]]
  for _ in new existing; do
    run -0 klog-append data/kept --partitions 2 -c retention.ms=30d <<<a
    assert_output ''
  done
  run -0 klog-append data/kept --partitions 3 -c retention.ms=-1 topic.conf
  assert_contains "$output" 'klog-topic alter with --partitions 3 -c retention.ms=-1'
  run -0 klog-append data/kept -c segment.bytes=1M -K = --source conf topic.conf
  assert_contains "$output" 'klog-topic alter with -c segment.bytes=1M'
}

@test "a forgotten topic name does not hide the log directory" {
  assert_refused 2 'name a topic, like data/TOPIC' klog-append data/ <<<a
  assert_refused 2 'name a topic, like data/TOPIC' klog-topic create data/
  klog-append data/orders <<<a
  assert_refused 2 'name a topic in it' klog-topic create data
  [[ ! -e data.topic ]]

  klog-append logs <<<slip
  klog-append logs/orders <<<meant
  run -0 klog-replicate logs backup --once
  assert_contains "$output" 'for the directory of that name, write logs/'
  assert_equal "$(klog-read logs 2>/dev/null)" slip
  assert_equal "$(klog-read logs/ 2>&1)" meant
  assert_equal "$(cd logs && klog-read . 2>&1)" meant
}

@test "a backup or maintenance that has missed all topics says so" {
  klog-append var/data/users <<<a
  for tool in klog-retain klog-compact klog-check; do
    assert_contains "$($tool var 2>&1)" 'var holds no topic, but var/data does'
    assert_contains "$($tool var/data --topics user 2>&1)" "matches no topic's whole name"
  done
  assert_contains "$(klog-replicate var backup --once 2>&1)" 'no topic to copy in var'
  assert_contains "$(klog-replicate var/data backup --once --topics user 2>&1)" 'whole name matches'
  mkdir empty
  assert_equal "$(klog-retain empty 2>&1 && klog-replicate var/data backup --once 2>&1)" ''
}

@test "resetting a group that is new names the nearest" {
  klog-append data/orders <<<a
  klog-read data/orders -g billing
  run -0 klog-group reset data/orders biling --to earliest
  assert_contains "$output" "the nearest that exists is 'billing'"
}

@test "a long append of a file shows its progress on a terminal" {
  seq 200000 >lines
  slowly='strace -o /dev/null -e trace=read -e inject=read:delay_exit=60000'
  assert_contains "$(TERM=xterm script -qec "$slowly klog-append data/lines lines" /dev/null)" 'lines [#'
  klog-read data/lines | cmp - lines
}

@test "a short option takes a value that makes it look like a long one" {
  klog-append data/orders -key <<<a
  assert_equal "$(klog-read data/orders -K :)" ey:a
}

@test "a name may be the letter of an option" {
  echo a >./0
  klog-append data/orders 0
  for group in f n p v; do
    assert_equal "$(klog-group run data/orders "$group" -- cat)" a
  done
}

@test "an empty directory that is named like a partition can be a log directory" {
  klog-append data/orders <<<a
  mkdir node-0
  klog-replicate data node-0 --once
  assert_equal "$(klog-read node-0/orders)" a
  assert_refused 2 'not a log directory' klog-replicate node-0 data/orders-0 --once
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
