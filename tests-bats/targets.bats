#!/usr/bin/env bats
# The ways to name a topic, a partition, a segment and a log directory.

load support
load topics

@test "a target is a topic, a partition, a segment or a log directory" {
  seq 4 | klog-append data/orders --partitions 2
  klog-append data/orders-1/ <<<5
  klog-append data/users <<<ann
  assert_read '1 3 2 4 5' data/orders
  assert_read '2 4 5' data/orders-1
  assert_read 'orders-0:1 orders-0:3' "$(segment data/orders-0)" -F '%t-%p:%s\n'
  assert_read '1 3 2 4 5 ann' data/
  assert_read '1 3 ann' data/orders-0 data/users
  cd data
  assert_read ann users
  cd users-0
  assert_read ann .
}

@test "several targets are read in the order given, and each partition once" {
  klog-append data/a <<<1
  klog-append data/b <<<2
  assert_read '2 1' data/b data/a data/b-0
}

@test "a segment or a partition is read wherever it was copied to" {
  seq 3 | klog-append data/t
  cp data/t-0/*.log evidence.bin
  cp -r data/t-0 backup
  assert_read '1 2 3' evidence.bin
  assert_read 3 backup --tail 1
  assert_refused 2 'can only be read' klog-append backup <<<a
  assert_refused 2 'is a file' klog-append evidence.bin <<<a
}

@test "--topics narrows a log directory by whole names" {
  for name in app.web app.db webapp; do
    klog-append "data/$name" <<<"$name"
  done
  assert_read 'app.db app.web' data --topics 'app.*'
  assert_read '' data --topics app
  assert_refused 2 'is not a regular expression' klog-read data --topics '('
  assert_refused 2 'narrows a log directory' klog-read data/webapp --topics app
}

@test "a new path that ends in -0 makes that partition" {
  klog-append deep/data/t-0 <<<a
  assert_equal "$(klog-topic list deep/data)" t
}

@test "a new path that could be a topic or a partition is refused, and both ways work" {
  assert_refused 2 "run 'klog-topic create data/logs-2' first" klog-append data/logs-2 <<<a
  assert_contains "$stderr" '(--partitions 3) and write to it with -p 2'
  klog-topic create data/logs-2
  klog-append data/logs-2 <<<topic
  klog-append other/logs --partitions 3 -p 2 <<<partition
  assert_read 'logs-2,0' data/logs-2 -F %t,%p
  assert_read 'logs,2' other/logs-2 -F %t,%p
}

@test "a log directory may be named like a partition, and hold other things" {
  klog-append kafka-1/t <<<a
  mkdir kafka-1/lost+found
  touch kafka-1/notes.txt
  assert_read a kafka-1
  assert_refused 2 'name a topic in it' klog-append kafka-1 <<<a
}

@test "a missing target is named, with the nearest topic" {
  assert_refused 1 'there is no topic, directory or file data/orders' klog-read data/orders
  klog-topic create data/orders
  assert_refused 1 'the nearest is orders' klog-read data/ordres
  assert_refused 1 'the topic orders has no partition 1' klog-read data/orders-1
  assert_refused 2 'is partition 0, not 1' klog-read data/orders-0 -p 1
  assert_refused 2 'the target is empty' klog-read ''
}

@test "a file that is no segment is not taken for an empty one" {
  seq 100 >text.log
  assert_refused 3 'text.log at byte 0' klog-read text.log
}

@test "every tool works beside lost+found, and adds no directory but partitions" {
  mkdir -p data/lost+found
  printf 'k:1\nk:2\n' | klog-append data/t -K : -c cleanup.policy=compact
  klog-compact data --roll
  klog-retain data
  klog-index rebuild data
  klog-check data --repair
  klog-dump data
  klog-topic describe data
  klog-topic du data
  assert_equal "$(klog-group run data/t g -- cat)" 2
  assert_equal "$(klog-group list data)" g
  mkdir -p copy/lost+found
  klog-replicate data copy --once --groups
  klog-cluster promote copy
  assert_read 2 copy/t
  assert_equal "$(find data copy -mindepth 1 -maxdepth 1 -type d | grep -Ev -- '-[0-9]+$' | xargs)" \
    'data/lost+found copy/lost+found'
}

@test "the longest name works, in a directory with any name" {
  name=$(printf 'n%.0s' {1..249})
  klog-append -- "-my \$data %s/$name" <<<a
  assert_read a -- "-my \$data %s/$name"
  klog-topic delete -- "-my \$data %s/$name"
}

@test "work on a path loads no network library" {
  LD_DEBUG=files LD_DEBUG_OUTPUT=loaded klog-append data/t <<<a
  LD_DEBUG=files LD_DEBUG_OUTPUT=loaded klog-read data/t
  assert_contains "$(cat loaded.*)" libc.so
  run -1 grep -E 'libzmq|libssl|libcivetweb|libzookeeper' loaded.*
}
