#!/usr/bin/env bats
# Reassignments and elections by Kafka's requests. interop/administration.bats runs Kafka's own tools.
# shellcheck disable=SC2034 # cluster.bash reads the options.

load support
load server
load cluster

# ask ID COMMAND...: see wire/administration.py.
ask() {
  wire administration "$(kafka_url_of "$1")" "${@:2}"
}

# place_on BROKER,...: a new topic t with one partition.
place_on() {
  klog-topic create "$URL/t" --replicas 1 "${@:2}"
  klog-cluster reassign "$URL/t" --to "$1"
}

# throttle_on ID: of the move that brings t-0 to that node.
throttle_on() {
  klog-dump "n$1/klog.following" --json | jq -s 'map(select(.topic == "t")) | last | .throttle'
}

is_throttled_to() {
  [[ $(throttle_on "$1") == "$2" ]]
}

@test "a lone server answers reassignments and elections as a cluster of one" {
  klog-topic create data/t
  start_server
  local request
  for request in '0:reassign 0 0' '39:reassign 0 1' '39:reassign 0 0,0' '39:reassign 0 ,' '3:reassign 1 0' \
    '85:reassign 0 cancel' '84:elect preferred 0' '84:elect unclean 0' '3:elect preferred 1' ':elect preferred'; do
    read -ra words <<<"${request#*:}"
    assert_equal "$(wire administration "$KAFKA_URL" "${words[@]}"):${words[*]}" "$request"
  done
}

@test "a reassignment keeps to the brokers' throttles as they change, and can be cancelled" {
  start_cluster
  place_on 1 -c 'follower.replication.throttled.replicas=0:2'
  for _ in {1..5}; do head -c 3000 /dev/urandom | base64 -w 0 | klog-append "$URL/t"; done
  assert_equal "$(ask 1 held_partitions)/$(ask 3 held_partitions)" 0/
  assert_equal "$(ask 2 set_on_broker 2 follower.replication.throttled.rate 1)" 0

  assert_equal "$(ask 3 reassign 0 1,2 0)" 38
  assert_equal "$(ask 3 reassign 0 2)" 0
  wait_until is_throttled_to 2 1
  partition_is t 0 moving_to '[2]'
  assert_equal "$(ask 1 reassign 0 cancel)" 0
  assert_equal "$(ask 3 reassign 0 cancel)" 85
  partition_is t 0 replicas '[1]'

  assert_equal "$(ask 3 reassign 0 2)" 0
  assert_equal "$(ask 2 set_on_broker 2 follower.replication.throttled.rate 2)" 0
  wait_until is_throttled_to 2 2
  assert_equal "$(ask 2 set_on_broker 2 follower.replication.throttled.rate)" 0
  wait_until partition_is t 0 replicas '[2]'
  assert_equal "$(klog-read "$URL/t" | wc -l)" 5
}

@test "an election gives a partition back to its first replica, and an unclean one to any that is up" {
  NODE_OPTIONS=(-c leader.return.delay.ms=1h)
  start_cluster
  place_on 1 -c min.insync.replicas=1
  klog-cluster reassign "$URL/t" --to 1,2
  klog-append "$URL/t" <<<kept
  stop_node 1
  wait_until partition_is t 0 leader 2
  assert_equal "$(ask 3 elect preferred 0)" 80
  start_nodes 1
  wait_until partition_is t 0 isr '[1,2]'
  assert_equal "$(ask 3 elect unclean 0)" 84
  assert_equal "$(ask 3 elect preferred)" 0
  wait_until partition_is t 0 leader 1

  stop_node 2
  wait_until partition_is t 0 isr '[1]'
  klog-append "$URL/t" <<<lost
  stop_node 1
  wait_until partition_is t 0 leader null
  assert_equal "$(ask 3 elect unclean 0)" 83
  start_nodes 2
  assert_equal "$(ask 3 elect preferred 0)" 80
  assert_equal "$(ask 3 elect unclean 0)" 0
  assert_equal "$(klog-read "$URL/t")" kept
}

@test "a cluster's quotas hold on every node, and not for its followers" {
  start_cluster
  klog-topic create "$URL/t" --replicas 3 -c min.insync.replicas=3
  klog-cluster quota set "$(kafka_url_of 1)" --user '*' --fetch 10
  for id in 2 3; do wait_until cmp -s n1/klog.quotas "n$id/klog.quotas"; done
  for _ in 1 2; do head -c 10000 /dev/zero | tr '\0' x | klog-append "$URL/t"; done
  wire quotas fetches "$(kafka_url_of "$(partition_field t 0 leader)")"
}
