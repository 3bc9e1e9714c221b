#!/usr/bin/env bats
# A cluster whose nodes' directories are replaced by copies of themselves while it runs.

load support
load cluster
load topics

@test "a leader and its follower go on in directories that have been replaced" {
  start_zookeeper
  start_nodes 1 2
  wait_until has_all_replicators 2
  klog-topic create "$URL/t" --replicas 2
  klog-append "$URL/t" <<<0
  local path number=0
  for path in n1/t-0 n2/t-0 n1 n2; do
    wait_until replicas_agree t-0 1 2
    # So that no file vanishes under cp, and no node takes the moment between the two moves for a wipe.
    freeze "${SERVE_PID[@]}" "${REPLICATE_PID[@]}"
    cp -a "$path" fresh
    mv "$path" "retired.$((++number))"
    mv fresh "$path"
    kill -CONT "${SERVE_PID[@]}" "${REPLICATE_PID[@]}"
    klog-append "$URL/t" <<<"$number"
  done
  await_health
  wait_until replicas_agree t-0 1 2
  assert_read '0 1 2 3 4' "$URL/t"
}
