#!/usr/bin/env bats
# A cluster while processes are killed, disks fail and ZooKeeper is out of reach.
# shellcheck disable=SC2034 # cluster.bash reads the options.

load support
load cluster
load power
load damage
load server

setup() {
  enter_test
  NODE_OPTIONS=(-c leader.return.delay.ms=300 -c zookeeper.session.timeout.ms=2000)
}

kafka_url_of() {
  echo "kafka://127.0.0.1:${KAFKA_PORT[$1]}"
}

# create_on BROKER,... [OPTION...]: the topic t with one partition, led by the first.
create_on() {
  klog-topic create "$URL/t" --replicas 3 "${@:2}"
  klog-cluster reassign "$URL/t" --to "$1"
  wait_until partition_is t 0 leader "${1%%,*}"
}

# start_proxy: sets PROXY, an address for --zookeeper.
start_proxy() {
  local port
  port=$(free_ports 1)
  background wire zookeeper_proxy "$port" "${ZOOKEEPER#*:}" 2>proxy.log
  PROXY=127.0.0.1:$port
}

@test "killing a leader, the controller, a replicator, a ZooKeeper server or all of them loses and repeats nothing" {
  start_cluster 3
  klog-topic create "$URL/t" --partitions 3 --replicas 3
  start_load
  local victim
  for victim in "partition_field t 0 leader" controller; do
    has_victim() { id=$($victim) && [[ $id == [123] ]]; }
    wait_until has_victim
    kill_nodes "$id"
    await_progress
    start_nodes "$id"
    await_health
  done

  end KILL "${REPLICATE_PID[2]}"
  await_progress
  start_replicator 2
  for id in 1 2; do
    end KILL "${ZOOKEEPER_PID[$id]}"
    await_progress
    run_zookeeper "$id"
    await_health
  done

  end KILL "${SERVE_PID[@]}" "${REPLICATE_PID[@]}" "${ZOOKEEPER_PID[@]}"
  for id in 1 2 3; do run_zookeeper "$id"; done
  start_nodes 1 2 3
  await_progress
  finish_load
  assert_replicas_agree t
}

@test "every acknowledged record outlasts a power cut on all nodes" {
  mount_ext4_disk disk
  for id in 1 2 3; do mkdir "disk/n$id" && ln -s "disk/n$id" "n$id"; done
  sync -f disk
  start_cluster
  klog-topic create "$URL/t" --partitions 3 --replicas 3
  start_load
  await_progress
  cut_power disk
  kill_nodes 1 2 3
  restore_power disk
  start_nodes 1 2 3
  await_progress
  finish_load
  assert_replicas_agree t
}

@test "a node that waits for its last session to end outlasts an outage of ZooKeeper" {
  start_zookeeper
  local serve=(klog-serve n1 --id 1 --listen tcp://127.0.0.1:0 --zookeeper "$ZOOKEEPER/klog/test"
    -c zookeeper.session.timeout.ms=4000 -c zookeeper.connection.timeout.ms=120000)
  background "${serve[@]}" --ready-file first
  local first=$!
  wait_until test -s first
  end KILL "$first"
  background "${serve[@]}" --ready-file second 2>said
  wait_until grep -q 'is still registered' said
  # Not within the 10 s that it would wait for a twin to go, had ZooKeeper stayed.
  local overdue=$((SECONDS + 11))
  end KILL "${ZOOKEEPER_PID[1]}"
  is_overdue() { ((SECONDS >= overdue)); }
  wait_until is_overdue
  run_zookeeper 1
  wait_until test -s second
}

@test "without ZooKeeper, leaders go on serving, and a stop does not wait for it" {
  start_cluster
  klog-topic create "$URL/t" --partitions 3 --replicas 3
  seq 3 | klog-append "$URL/t"
  await_health
  end KILL "${ZOOKEEPER_PID[1]}"
  is_cut_off() { [[ $(klog-cluster status "$URL" --check 2>&1) == *"does not reach ZooKeeper"* ]]; }
  wait_until is_cut_off
  seq 4 30 | klog-append "$URL/t"
  assert_equal "$(klog-read "$URL/t" | sort -n)" "$(seq 30)"
  run -4 klog-cluster status "$URL" --check
  stop_node 3
  run_zookeeper 1
  start_nodes 3
  assert_replicas_agree t
}

@test "batches that are sent again to the next leader are stored once" {
  start_cluster
  create_on 1,2,3
  wire leaders five_batches "$(kafka_url_of 1)"
  kill_nodes 1
  wait_until partition_is t 0 leader 2
  wire leaders five_batches "$(kafka_url_of 2)"
  assert_equal "$(klog-read "$URL/t" | xargs)" "0 0 1 1 2 2 3 3 4 4"
}

@test "a node with a wiped disk refills itself, and does not lead before" {
  start_cluster
  create_on 1,2,3
  seq 100 | klog-append "$URL/t"
  kill_nodes 1 2 3
  rm -r n1
  start_nodes 1
  wait_until partition_is t 0 state '"offline"'
  start_nodes 2 3
  assert_replicas_agree t
  wait_until partition_is t 0 leader 1
  assert_equal "$(klog-read "$URL/t")" "$(seq 100)"
}

@test "a flipped bit or a cut log on the preferred leader costs the others nothing, and is copied again" {
  start_cluster
  create_on 1,2,3 -c segment.bytes=2K
  for part in 0 1 2 3 4; do seq -f "record-$part-%g" 100 | klog-append "$URL/t"; done
  klog-read "$URL/t" >all
  flip() { flip_text n1/t-0/00000000000000000000.log record-0-50; }
  shorten() { truncate -s -100 "$(find n1/t-0 -name '*.log' -size +0 | sort | tail -n 1)"; }
  for harm in flip shorten; do
    assert_replicas_agree t
    stop_node 1
    "$harm"
    start_nodes 1
    klog-cluster elect "$URL/t" --broker 1 >/dev/null 2>&1 || true
    assert_equal "$(klog-read "$URL/t")" "$(<all)"
    is_mended() { klog-read n1/t 2>/dev/null | cmp -s - all; }
    wait_until is_mended
  done
  assert_equal "$(find n2 n3 -name 'klog.aside.*')" ''
  [[ -n $(find n1 -name 'klog.aside.*') ]]
}

@test "records that vanish under a running broker or in a repair are copied again, and cost the others nothing" {
  start_cluster
  create_on 1,2,3 -c segment.bytes=2K
  for part in 0 1 2 3 4; do seq -f "record-$part-%g" 100 | klog-append "$URL/t"; done
  klog-read "$URL/t" >all
  local first=n1/t-0/00000000000000000000.log
  repair() { stop_node 1 && flip_text "$first" record-0-50 && { klog-check n1 --repair || true; } && start_nodes 1; }
  wipe() { rm -r n1/* && { wait "${SERVE_PID[1]}" || true; } && end KILL "${REPLICATE_PID[1]}" && start_nodes 1; }
  is_whole() { klog-read "$1/t" 2>/dev/null | cmp -s - all; }
  for harm in "rm -rf n1/t-0" "rm $first" "rm -rf n2/t-0" repair wipe; do
    await_health
    wait_until partition_is t 0 leader 1
    $harm
    assert_equal "$(klog-read "$URL/t")" "$(<all)"
    for id in 1 2 3; do wait_until is_whole "n$id"; done
  done
  assert_equal "$(find n3 -name 'klog.aside.*')" ''
}

@test "the only replica goes on without the oldest segment that an operator has removed" {
  start_zookeeper
  start_nodes 1
  klog-topic create "$URL/t" -c segment.bytes=1K
  for first in 1 51 101 151; do seq "$first" $((first + 49)) | klog-append "$URL/t" --batch-size 1000; done
  rm n1/t-0/00000000000000000000.log
  assert_equal "$(klog-read "$URL/t")" "$(klog-read n1/t)"
  assert_equal "$(klog-append "$URL/t" --print-offsets <<<next)" $'0\t200'
}

@test "a leader whose disk is full hands the partition over" {
  NODE_OPTIONS+=(-c replica.lag.time.max.ms=2000)
  mount_small_disk n1 1m
  start_cluster
  create_on 1,2,3
  klog-append "$URL/t" <<<first
  await_health
  cat /dev/zero >n1/ballast 2>/dev/null || true
  seq 20000 | klog-append "$URL/t"
  assert_equal "$(klog-read "$URL/t")" "$(echo first && seq 20000)"
  rm n1/ballast
  assert_replicas_agree t
}

@test "the last in-sync replica is not elected again after it has lost its tail" {
  start_cluster
  create_on 1,2,3
  seq 60 | klog-append "$URL/t"
  local size
  size=$(stat -c %s n1/t-0/*.log)
  seq 61 100 | klog-append "$URL/t"
  kill_nodes 2 3
  wait_until partition_is t 0 isr '[1]'
  kill_nodes 1
  truncate -s "$size" n1/t-0/*.log
  start_nodes 1
  wait_until partition_is t 0 state '"offline"'
  start_nodes 2 3
  assert_equal "$(klog-read "$URL/t")" "$(seq 100)"
  assert_replicas_agree t
}

@test "a forced election says what it loses, a reader reports the divergence, and the others follow by epoch" {
  start_cluster
  create_on 1,2,3
  seq 80 | klog-append "$URL/t"
  assert_replicas_agree t
  stop_node 3
  seq 81 100 | klog-append "$URL/t"
  background klog-read "$URL/t" -f >seen 2>warnings
  local reader=$!
  wait_until has_lines seen 100
  kill -STOP "$reader"
  kill_nodes 1 2
  start_nodes 3
  wait_until partition_is t 0 state '"offline"'
  assert_equal "$(wire leaders leaderless_epoch "$(kafka_url_of 3)")" "-1 $(partition_field t 0 epoch)"
  run -4 klog-cluster elect "$URL/t"
  assert_matches "$output" 'has from offset 80 on'
  partition_is t 0 leader null
  klog-cluster elect "$URL/t" --force
  wait_until partition_is t 0 leader 3
  seq 201 240 | klog-append "$URL/t" --acks 1
  wire leaders old_epoch_is_fenced "$(kafka_url_of 3)"

  start_nodes 1 2
  assert_replicas_agree t
  assert_equal "$(klog-read "$URL/t")" "$(seq 80 && seq 201 240)"
  grep -qa 100 n1/t-0/klog.aside.*
  kill -CONT "$reader"
  wait_until has_lines seen 140
  assert_contains "$(<warnings)" "diverged at offset 80"
}

@test "a group keeps its place under a leader whose high watermark stands behind it" {
  start_cluster
  create_on 1,2,3 -c min.insync.replicas=3
  seq 100 | klog-append "$URL/t"
  assert_equal "$(klog-read "$URL/t" -g g)" "$(seq 100)"
  assert_replicas_agree t
  kill_nodes 1 2 3
  rm n?/t-0/klog.hint # The high watermark is in there, and nobody syncs it.
  start_nodes 1 2
  wait_until partition_is t 0 state '"below-minimum"'
  assert_equal "$(klog-read "$URL/t")" ""
  assert_equal "$(klog-read "$URL/t" -g g 2>&1)" ""
  start_nodes 3
  assert_replicas_agree t
  echo 101 | klog-append "$URL/t"
  assert_equal "$(klog-read "$URL/t" -g g)" 101
}

@test "a replica that was away does not keep a key that the leader has deleted" {
  start_cluster
  create_on 1,2,3 -c cleanup.policy=compact -c delete.retention.ms=0
  printf 'k:v\nkept:1\n' | klog-append "$URL/t" -K :
  assert_replicas_agree t
  stop_node 3
  printf 'k:\nkept:2\n' | klog-append "$URL/t" -K : -Z
  is_purged() { klog-compact n1/t --roll --force && ! klog-read n1/t -K : | grep -q '^k:'; }
  wait_until is_purged
  start_nodes 3
  await_health
  klog-cluster elect "$URL/t" --broker 3
  wait_until partition_is t 0 leader 3
  assert_equal "$(klog-read "$URL/t" --latest -K :)" kept:2
}

@test "an election whose reply is lost takes one epoch, and a broker that restarts at once stays registered" {
  NODE_OPTIONS+=(-c zookeeper.session.timeout.ms=5000)
  start_zookeeper
  start_proxy
  ZOOKEEPER=$PROXY
  start_nodes 1 2 3
  wait_until has_all_replicators 3
  create_on 1,2,3
  await_health
  local epoch
  epoch=$(partition_field t 0 epoch)
  touch drop
  stop_node 1
  klog-append "$URL/t" <<<one
  [[ ! -e drop ]]
  assert_equal "$(partition_field t 0 epoch)" $((epoch + 1))

  kill_nodes 2
  start_nodes 2
  has_said 2 "waiting for that session to end"
  klog-append "$URL/t" <<<two
  wait_until has_all_replicators 2
  assert_equal "$(klog-read "$URL/t" | xargs)" "one two"
}

@test "a leader that is cut off from ZooKeeper acknowledges nothing once another leads, and follows when it is back" {
  start_zookeeper
  start_proxy
  ZOOKEEPER=$PROXY start_nodes 1
  start_nodes 2 3
  wait_until has_all_replicators 3
  create_on 1,2,3
  klog-append "$URL/t" <<<before
  touch cut
  local everyone=$URL
  URL=tcp://127.0.0.1:${NODE_PORT[2]}
  wait_until partition_is t 0 leader 2
  klog-append "$URL/t" <<<after
  wire leaders acknowledges_nothing "$(kafka_url_of 1)"
  klog-append "tcp://127.0.0.1:${NODE_PORT[1]}/t" -X request.timeout.ms=1000 <<<"through the deposed"

  rm cut
  URL=$everyone
  assert_replicas_agree t
  assert_equal "$(klog-read n1/t -f -n 3 | xargs)" "before after through the deposed"
  touch cut
  stop_node 1
}

@test "a replica that finds damage while ZooKeeper is away is struck off before it sets anything aside" {
  start_zookeeper
  start_proxy
  NODE_OPTIONS+=(-c scrub.interval.ms=100)
  start_nodes 2 3
  ZOOKEEPER=$PROXY start_nodes 1
  wait_until has_all_replicators 3
  create_on 3,1 -c segment.bytes=1K
  seq -f record-%g 200 | klog-append "$URL/t" --batch-size 300
  assert_replicas_agree t
  end KILL "${REPLICATE_PID[1]}"
  touch cut
  flip_text n1/t-0/00000000000000000000.log record-10
  local everyone=$URL
  URL=tcp://127.0.0.1:${NODE_PORT[2]}
  wait_until partition_is t 0 state '"below-minimum"'
  rm cut
  wait_until grep -q "t-0: copying again" serve-1.log
  end KILL "${SERVE_PID[3]}" "${REPLICATE_PID[3]}"
  wait_until partition_is t 0 state '"offline"'
  start_replicator 1
  start_nodes 3
  assert_replicas_agree t
  assert_equal "$(klog-read "$everyone/t")" "$(seq -f record-%g 200)"
}

@test "a leader that has been replaced unawares tells no producer of a gap in its sequence" {
  start_zookeeper
  start_proxy
  ZOOKEEPER=$PROXY start_nodes 1
  start_nodes 2 3
  wait_until has_all_replicators 3
  create_on 1,2,3
  # answers BROKER ERROR SEQUENCE
  answers() { [[ $(wire leaders produce_in_sequence "$(kafka_url_of "$1")" "$3") == "$2" ]]; }
  wait_until answers 1 0 0
  wait_until answers 1 45 2
  touch cut
  wait_until answers 2 0 1
  wait_until answers 2 0 2
  answers 1 6 2
}

@test "a flipped bit in a batch's leader epoch reaches no other replica, and no later batch" {
  start_cluster
  create_on 1,2,3
  seq 3 | klog-append "$URL/t"
  assert_replicas_agree t
  stop_node 3
  klog-append "$URL/t" <<<4
  local last
  last=$(klog-dump n1/t-0/*.log --json | jq -s 'map(select(.type == "batch")) | last | .position')
  flip_byte n1/t-0/*.log $((last + 13))
  seq -f %0999.0f 200 | klog-append "$URL/t" # So much that a fetch would send it straight from the file.
  start_nodes 3
  await_health
  wait_until replicas_agree t-0 2 3
  for url in "$URL" "$KAFKA_URL"; do
    assert_equal "$(klog-read "$url/t" --raw | cksum)" "$(klog-read n2/t --raw | cksum)"
  done
  assert_equal "$(find n? -name 'klog.aside.*')" ''
}

# Leaves the records of t in the file "all", and node 1 with a hint that ends after 60 of them.
cut_power_with_a_stale_hint() {
  seq 60 | klog-append "$URL/t"
  assert_replicas_agree t
  cp n1/t-0/klog.hint old-hint
  seq -f record-%g 61 100 | klog-append "$URL/t"
  klog-read "$URL/t" >all
  kill_nodes 1 2 3
  # The hint has not reached the disk. That it lies in another directory now stands for the reboot.
  mv n1/t-0 before-the-cut
  cp -r before-the-cut n1/t-0
  cp old-hint n1/t-0/klog.hint
}

@test "a replica whose damage looks like a torn write after a power cut does not lead, and costs the others nothing" {
  start_cluster
  create_on 1,2,3
  cut_power_with_a_stale_hint
  flip_text n1/t-0/*.log record-80
  start_nodes 1
  wait_until partition_is t 0 state '"offline"'
  [[ ! -e n1/t-0/klog.doubt ]]
  start_nodes 2 3
  assert_equal "$(klog-read "$URL/t")" "$(<all)"
  assert_replicas_agree t
}

@test "damage that comes between a node's return and its election costs the others nothing" {
  start_cluster
  create_on 1,3
  cut_power_with_a_stale_hint
  NODE_OPTIONS=(-c zookeeper.session.timeout.ms=30000)
  start_nodes 2
  wait_until partition_is t 0 state '"offline"'
  kill -STOP "${SERVE_PID[2]}" # It is the controller, so nobody is elected meanwhile.
  start_nodes 1
  flip_text n1/t-0/*.log record-80
  kill -CONT "${SERVE_PID[2]}"
  start_nodes 3
  echo last | tee -a all | klog-append "$URL/t"
  assert_replicas_agree t
  assert_equal "$(klog-read "$URL/t")" "$(<all)"
}
