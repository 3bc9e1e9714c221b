#!/usr/bin/env bats
# klog-compact --erase reaches copies and replicas, and a tombstone outlasts its key in other partitions.

load support
load server
load cluster

# holders TEXT DIRECTORY...: the files that contain the text.
holders() {
  grep -rlF "$1" "${@:2}" || true
}

nobody_holds() {
  [[ -z $(holders "$@") ]]
}

has_records() {
  [[ $(klog-read "$1" -K = | sort | xargs) == "$2" ]]
}

@test "an erasure reaches a copy and the copy's copy, also below the source's start, and spares later values" {
  printf '%s\n' carol:secret1 ann:1 | klog-append data/t -K : --partitions 2
  klog-replicate data first --once
  klog-topic trim data/t --before latest
  echo carol:secret2 | klog-append data/t -K :
  klog-replicate data first --once
  klog-replicate first second --once
  klog-compact data/t --erase carol
  assert_equal "$(holders carol data)" ""
  echo carol:later | klog-append data/t -K :
  klog-replicate data first --once
  klog-replicate first second --once
  assert_equal "$(holders secret data first second)" ""
  has_records first/t "ann=1 carol=later"
  has_records second/t "ann=1 carol=later"
}

@test "a copy carries out an erasure once" {
  printf '%s\n' carol:secret ann:1 | klog-append data/t -K :
  klog-replicate data copy --once
  klog-compact data/t --erase carol
  klog-replicate data copy --once
  echo bob:2 | klog-append data/t -K :
  klog-replicate data copy --once
  klog-replicate data copy --once
  assert_equal "$(find copy/t-0 -name '*.log' | wc -l)" 2
  assert_equal "$(klog-dump copy/t-0/klog.erasures --json | jq -sc 'map(select(.key_hash) | [.end_offset, .done])')" '[[2,true]]'
}

@test "the hash of an erased key differs from topic to topic" {
  for topic in a b; do echo carol:1 | klog-append "data/$topic" -K :; done
  klog-compact data --topics 'a|b' --erase carol
  assert_equal "$(klog-dump data/?-0/klog.erasures --json | jq -r '.key_hash // empty' | sort -u | wc -l)" 2
}

@test "a copy that is running erases too, from a path and through a server" {
  printf '%s\n' carol:secret ann:1 | klog-append data/t -K :
  start_server data
  background klog-replicate data by-path
  background klog-replicate "$ZMQ_URL" by-url
  for copy in by-path by-url; do wait_until has_records $copy/t "ann=1 carol=secret"; done
  klog-compact "$KAFKA_URL/t" --erase carol
  assert_equal "$(holders secret data)" ""
  wait_until nobody_holds secret by-path by-url
  has_records by-url/t ann=1
}

@test "a copy that cannot be rid of a value exits 4 at each run, until the file is gone" {
  printf '%s\n' carol:secret ann:1 | klog-append data/t -K :
  klog-replicate data copy --once
  cp copy/t-0/00000000000000000000.log copy/t-0/klog.aside.kept
  klog-compact data/t --erase carol
  for _ in 1 2; do
    run -4 klog-replicate data copy --once
    assert_contains "$output" "klog.aside.kept holds a value of the key"
  done
  rm copy/t-0/klog.aside.kept
  klog-replicate data copy --once
}

@test "a running copy that cannot be rid of a value exits 4 when it is stopped" {
  printf '%s\n' carol:secret ann:1 | klog-append data/t -K :
  klog-replicate data copy --once
  cp copy/t-0/00000000000000000000.log copy/t-0/klog.aside.kept
  klog-compact data/t --erase carol
  background klog-replicate data copy 2>copy.log
  local copier=$! status=0
  wait_until grep -q klog.aside.kept copy.log
  kill "$copier"
  wait "$copier" || status=$?
  assert_equal "$status" 4
}

@test "promoting a copy that lags finishes its erasures, which spare the values written afterwards" {
  echo carol:secret | klog-append data/t -K :
  klog-replicate data copy --once
  cp data/t-0/00000000000000000000.log data/t-0/klog.aside.kept
  for _ in 1 2; do
    seq 5 | klog-append data/t
    run -4 klog-compact data/t --erase carol
  done
  # The side file has kept both pending, as they are in a copy that is killed as soon as it has heard of them.
  cp data/t-0/klog.erasures copy/t-0

  klog-cluster promote copy
  assert_equal "$(holders secret copy)" ""
  assert_equal "$(klog-dump copy/t-0/klog.erasures --json | jq -sc 'map(select(.key_hash) | [.end_offset, .done])')" \
    '[[1,true],[1,true]]'
  echo carol:later | klog-append copy/t -K :
  start_server copy
  klog-compact "$KAFKA_URL/t" --erase bob
  has_records copy/t carol=later
}

@test "a server names a file that still holds the key" {
  printf '%s\n' carol:secret ann:1 | klog-append data/t -K :
  cp data/t-0/00000000000000000000.log data/t-0/klog.aside.kept
  start_server data
  run -4 klog-compact "$KAFKA_URL/t" --erase carol
  assert_contains "$output" "klog.aside.kept holds a value of the key"
  rm data/t-0/klog.aside.kept
  klog-compact "$KAFKA_URL/t" --erase carol -X client.id=eraser --config /dev/null --connect-timeout 1m --retry-for 1m
  run -2 klog-compact "$KAFKA_URL/t"
  run -2 klog-compact "$KAFKA_URL" --erase carol
}

@test "a damaged list of erasures is damage, and the repair sets it aside" {
  echo carol:secret | klog-append data/t -K :
  klog-compact data/t --erase carol
  echo junk >data/t-0/klog.erasures
  run -3 klog-check data
  run -3 klog-replicate data copy --once
  klog-check data --repair
  rm data/t-0/klog.aside.*
  klog-compact data/t --erase carol
  klog-replicate data copy --once
}

@test "an erasure in one node reaches every replica, and one that was down is named and erases on its return" {
  start_cluster
  klog-topic create "$URL/t" --partitions 3 --replicas 2 -c min.insync.replicas=1
  for partition in 0 1 2; do
    printf '%s\n' carol:secret bob:private "ann:$partition" | klog-append "$URL/t" -K : -p $partition
  done
  klog-compact n1/t --erase carol
  assert_equal "$(holders secret n1 n2 n3)" ""

  stop_node 3
  run -4 klog-compact "$URL/t" --erase bob
  assert_contains "$output" "broker 3 has not confirmed the erasure in t-"
  assert_equal "$(holders private n1 n2)" ""
  echo bob:later | klog-append "$URL/t" -K :
  start_nodes 3
  wait_until nobody_holds private n3
  has_records "$URL/t" "ann=0 ann=1 ann=2 bob=later"

  kill_nodes 1 2 3
  run -4 klog-compact n1/t --erase ann
  assert_contains "$output" "broker 2 has not confirmed"
  assert_equal "$(holders ann n1/t-*)" ""
}

compact_until_tombstones_expire() {
  for _ in 1 2; do klog-compact "$1" --roll --force; done
}

@test "a tombstone stays while another partition holds an older value of its key, and no longer" {
  klog-topic create data/t --partitions 2 -c cleanup.policy=compact -c delete.retention.ms=0
  printf '%s\n' moved:old reborn:new | klog-append data/t -K : -p 0 --timestamp 1h
  echo reborn: | klog-append data/t -K : -Z -p 1 --timestamp 2h
  printf '%s\n' moved: alone: | klog-append data/t -K : -Z -p 1
  compact_until_tombstones_expire data
  assert_equal "$(klog-read data/t-1 -F %k)" moved
  assert_equal "$(klog-read data/t --latest -K =)" reborn=new

  echo moved: | klog-append data/t -K : -Z -p 0
  compact_until_tombstones_expire data
  klog-compact data
  assert_equal "$(klog-read data/t -F %k)" reborn
}

@test "a node asks the cluster about the partitions that it does not hold before it drops a tombstone" {
  start_cluster
  klog-topic create "$URL/t" --partitions 3 --replicas 1 -c cleanup.policy=compact -c delete.retention.ms=0
  echo moved:old | klog-append "$URL/t" -K : -p 0 --timestamp 1h
  printf '%s\n' moved: alone: | klog-append "$URL/t" -K : -Z -p 1
  local holder=(n?/t-1)
  [[ ! -e ${holder[0]%/*}/t-0 ]]
  only_one_is_left() {
    klog-compact "${holder[0]%/*}" --roll --force && [[ $(klog-read "$URL/t" -p 1 -F %k) == moved ]]
  }
  wait_until only_one_is_left
}

@test "growing a compacted topic needs --force" {
  klog-topic create data/own -c cleanup.policy=compact,delete
  klog-topic create data/plain
  start_server data
  for place in data "$KAFKA_URL"; do
    run -1 klog-topic alter "$place/own" --partitions 2
    assert_contains "$output" --force
    run -1 klog-topic alter "$place/plain" --partitions 2 -c cleanup.policy=compact
  done
  klog-topic alter data --defaults -c cleanup.policy=compact
  run -1 klog-topic alter data/plain --partitions 2
  klog-topic alter data/own --partitions 2 --force
  assert_equal "$(find data -name 'own-*' | wc -l)" 2
}
