#!/usr/bin/env bats
# What a copy keeps when its source trims, compacts or loses records, and when it says that it lacks some.

load support
load server
load security
load copies

# put KEY:VALUE...: one batch. An empty value is a tombstone.
put() {
  printf '%s\n' "$@" | klog-append data/table -K : -Z --linger 1m
}

create_table() {
  klog-topic create data/table -c cleanup.policy=compact,delete -c delete.retention.ms=0
}

# purged KEY: compacts the source, and tells whether the key's tombstone has gone.
purged() {
  klog-compact data/table --roll --force
  ! klog-read data/table -F '%k\n' | grep -qx "$1"
}

# latest TARGET [OPTION...]
latest() {
  klog-read "$@" --latest -K : | sort | xargs
}

outlives_a_trim() {
  create_table
  put a:1 b:1
  seq 5 | klog-append data/events
  klog-replicate "$SOURCE" backup --once
  klog-replicate "$SOURCE" standby --once --no-keep-old
  klog-topic trim data/table --before latest
  klog-topic trim data/events --before latest
  put c:1
  echo 6 | klog-append data/events
  run -0 klog-replicate "$SOURCE" backup --once
  assert_output
  assert_equal "$(latest backup/table), $(klog-read backup/events | xargs)" 'a:1 b:1 c:1, 1 2 3 4 5 6'
  run -0 klog-replicate "$SOURCE" standby --once --no-keep-old
  assert_equal "$(latest standby/table), $(klog-read standby/events)" 'c:1, 6'
}

@test "a backup keeps what its source trims, in a compacted topic too, and a standby does not" {
  each_source outlives_a_trim
  run -2 klog-replicate data backup --keep-old --no-keep-old
  run -2 klog-replicate backup --no-keep-old
}

misses_records() {
  klog-topic create data/quiet
  seq 10 | klog-append data/trimmed
  klog-topic trim data/trimmed --before 5
  run -0 klog-replicate "$SOURCE" backup --once
  seq 3 | klog-append data/quiet
  klog-topic trim data/quiet --before 2
  echo 11 | klog-append data/trimmed
  run -4 klog-replicate "$SOURCE" backup --once
  assert_output 'klog-replicate: quiet-0: the source has dropped offsets 0 to 1, which the copy lacks'
  assert_equal "$(klog-read backup/quiet), $(klog-read backup/trimmed | xargs)" '3, 6 7 8 9 10 11'
  run -0 klog-replicate "$SOURCE" backup --once
}

@test "a new copy begins at its source's start, but one that was empty can have a hole" {
  each_source misses_records
}

@test "a running copy goes on beyond a hole, and exits 4 when it is stopped" {
  seq 3 | klog-append data/orders
  klog-replicate data backup --once
  seq 4 6 | klog-append data/orders
  klog-topic trim data/orders --before latest
  background klog-replicate data backup 2>errors
  local copier=$! status=0
  wait_until grep -q 'offsets 3 to 5' errors
  echo 7 | klog-append data/orders
  has_all() { [[ $(klog-read backup/orders | xargs) == '1 2 3 7' ]]; }
  wait_until has_all
  kill "$copier"
  wait "$copier" || status=$?
  assert_status 4
}

starts_afresh_above_old_records() {
  create_table
  put old:1 seen:1 straddled:1
  put seen: missed:1 kept:1
  klog-replicate "$SOURCE" backup --once
  klog-topic trim data/table --before 2
  put missed: straddled: new:1
  wait_until purged missed
  run -4 klog-replicate "$SOURCE" backup --once
  assert_contains "$output" 'keys that it holds below offset 2 may have been deleted'
  assert_equal "$(latest backup/table)" 'kept:1 new:1 old:1'
  assert_equal "$(klog-read backup/table --to 2 -K : | xargs)" 'old:1 seen:1'
  assert_equal "$(find backup -name 'klog.fresh*')" ''
  run -0 klog-replicate "$SOURCE" backup --once
  klog-check backup
}

@test "a copy that starts afresh keeps its older records, and the tombstones that it has seen for them" {
  each_source starts_afresh_above_old_records
}

@test "an erasure at the source costs a backup none of its other records" {
  printf '%s\n' old:1 other:1 | klog-append data/table -K :
  echo keyless | klog-append data/table
  put bob:1 ann:1
  klog-replicate data backup --once
  klog-topic trim data/table --before 1
  put bob:2 ann:2
  klog-compact data/table --erase bob
  run -0 klog-replicate data backup --once
  assert_equal "$(klog-read backup/table -F '%k=%s\n' | grep -v '^bob=$' | xargs)" 'old=1 other=1 =keyless ann=1 ann=2'
  klog-check backup
}

# The source replaces all keys of the copy but one, which it deletes. A run that was to follow is killed.
interrupt_fresh_start() {
  create_table
  seq -f 'k%.0f:old' 20000 | klog-append data/table -K : --batch-size 4K
  klog-replicate data copy --once "$@"
  klog-replicate copy third --once
  seq -f 'k%.0f:new' 2 20000 | klog-append data/table -K : --batch-size 4K
  put k1:
  wait_until purged k1
  background klog-replicate data copy --once --throttle 20K "$@" 2>errors
  wait_until has_bytes copy/table-0/klog.fresh.part 8k
  kill -KILL "$!"
  wait "$!" || true
}

@test "the old copy stays until the fresh one is whole, which is resumed, and reaches a copy of the copy" {
  interrupt_fresh_start --no-keep-old
  same_batches copy/table third/table
  klog-check copy
  run -0 klog-replicate data copy --once --no-keep-old --report 1h --json
  (($(grep '^{' <<<"$output" | jq .bytes) < $(cat data/table-0/*.log | wc -c)))
  assert_equal "$(klog-read copy/table -K :)" "$(klog-read data/table -K :)"
  klog-replicate copy third --once
  assert_equal "$(klog-read third/table -K :)" "$(klog-read data/table -K :)"
}

@test "a promotion keeps the old copy, and drops a fresh one that is not whole" {
  interrupt_fresh_start
  klog-cluster promote copy
  same_batches copy/table third/table
  assert_equal "$(find copy -name 'klog.fresh*')" ''
}

@test "a source that was restored to an older state cannot make a copy start afresh" {
  create_table
  put a:1
  cp -r data/table-0 snapshot
  put b:1 c:1
  klog-replicate data backup --once
  rm -r data/table-0
  cp -r snapshot data/table-0
  put x:1 y:1
  put a: z:1
  wait_until purged a
  run -1 klog-replicate data backup --once
  assert_equal "$(latest backup/table)" 'a:1 b:1 c:1'
}

@test "a node's directory that lacks partitions is copied as far as it goes, with status 4" {
  klog-topic create node/orders --partitions 3
  echo held | klog-append node/orders -p 1
  rm -r node/orders-0 node/orders-2
  touch node/klog.node
  run -4 klog-replicate node backup --once
  assert_contains "$output" 'lacks orders-0, orders-2'
  assert_equal "$(klog-read backup/orders)" held
  run -0 klog-replicate node/orders-1 backup --once

  mkdir broker
  cp -r node/orders-1 broker
  run -4 klog-replicate broker other --once
  assert_contains "$output" 'lacks orders-0;'
}

@test "a copy that is denied its source's settings has the records, and exits 4" {
  configure_security
  add_user data reader
  klog-cluster acl add data --user reader --allow read --topic orders
  seq 3 | klog-append data/orders -c cleanup.policy=compact,delete -k key
  start_server data --config server.conf
  run -4 klog-replicate "$KAFKA_URL" backup --once --config reader.conf
  assert_contains "$output" 'does not show the settings of orders'
  assert_equal "$(klog-read backup/orders)" "$(seq 3)"
  klog-cluster acl add data --user reader --allow describe-configs --topic orders
  run -0 klog-replicate "$ZMQ_URL" backup --once --config reader.conf
}

@test "a partition that is added and trimmed between two runs has a hole" {
  echo 1 | klog-append data/events
  klog-replicate data backup --once
  klog-topic alter data/events --partitions 3
  seq 3 | klog-append data/events -p 1
  klog-topic trim data/events-1 --before latest
  run -4 klog-replicate data backup --once
  assert_contains "$output" 'events-1: the source has dropped offsets 0 to 2'
  klog-topic alter data/events --partitions 4
  echo 2 | klog-append data/events -p 3
  klog-replicate data backup --once
}

@test "a partition that a backup has lost is copied again, and has a hole where the source has trimmed" {
  seq 3 | klog-append data/events
  klog-replicate data backup --once
  rm -r backup/events-0
  run -0 klog-replicate data backup --once
  assert_contains "$output" "backup/events-0: the partition's directory is missing"
  klog-topic trim data/events-0 --before 2
  rm -r backup/events-0
  run -4 klog-replicate data backup --once
  assert_contains "$output" 'events-0: the source has dropped offsets 0 to 1'
  assert_equal "$(klog-read backup/events)" 3
}
