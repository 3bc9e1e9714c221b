#!/usr/bin/env bats
# Commits outside the log, in a cluster.

load support
load cluster

@test "a cluster keeps a commit that is negative or beyond the end through a failover" {
  start_cluster
  klog-topic create "$URL/t" --replicas 3
  seq 5 | klog-append "$URL/t"
  local broker offset
  broker=$(kafka_url_of 1)
  for offset in 500 -2; do
    run -0 /usr/bin/python3 -B "$KLOG_ROOT/tests-bats/group_client.py" "${broker#kafka://}" store my-group t "$offset"
    assert_output "$offset"
  done
  await_health
  assert_replicas_agree __consumer_offsets
  kill_nodes "$(partition_field __consumer_offsets 12 leader)"
  assert_equal "$(klog-group describe "$URL" my-group --json | jq -c '[.committed, .lag]')" '[-2,5]'
  assert_equal "$(klog-read "$URL/t" -g my-group --reset latest | uniq)" "$(seq 5)"
}
