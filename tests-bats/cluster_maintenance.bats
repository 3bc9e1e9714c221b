#!/usr/bin/env bats
# What the nodes of a cluster delete unasked.
# shellcheck disable=SC2034 # cluster.bash reads the options.

load support
load cluster
load topics

has_expired() {
  [[ $(klog-topic describe "$1" --json | jq .start) == 1 ]]
}

is_off_on() {
  grep -q 'applies no retention' "serve-$1.log"
}

@test "the nodes of a new cluster apply the retention that was set, and its defaults stay" {
  start_zookeeper
  NODE_OPTIONS=(-c log.retention.hours=24 -c maintenance.interval.ms=100)
  start_nodes 1 2
  wait_until has_all_replicators 2
  klog-append "$URL/t" --timestamp 30d <<<old 2>/dev/null
  for id in 1 2; do wait_until has_expired "n$id/t"; done
  stop_node 1
  NODE_OPTIONS=()
  start_nodes 1
  grep -qx retention.ms=86400000 n1/klog.defaults
}

@test "a new cluster maintains by default, and a promoted copy brings no retention into it" {
  klog-append source/t -c retention.ms=1d --timestamp 30d <<<old 2>/dev/null
  klog-replicate source n2 --once
  klog-cluster promote n2
  start_zookeeper
  start_nodes 1
  start_nodes 2
  run ! is_off_on 1
  run ! is_off_on 2
  assert_equal "$(klog-topic describe "$URL/t" --json | jq -r '.settings["retention.ms"]')" -1
  assert_read old "$URL/t"
}

@test "a cluster with a directory of 0.1.0 deletes nothing, also on a new node, until it is turned on" {
  klog-append n1/t -c retention.ms=1d --timestamp 30d <<<old 2>/dev/null
  rm n1/klog.defaults
  start_zookeeper
  start_nodes 1
  start_nodes 2
  is_off_on 2
  klog-topic alter "$URL" --defaults -c segment.ms=1d
  wait_until grep -q segment.ms n1/klog.defaults
  grep -qx version=1 n1/klog.defaults
  assert_read old "$URL/t"
  eval "$(sed -n 's/.*run: //p' serve-1.log)"
  wait_until assert_read '' n1/t
}
