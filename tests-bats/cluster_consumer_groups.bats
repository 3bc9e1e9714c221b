#!/usr/bin/env bats
# The consumer group protocol in a cluster.

load support
load cluster
load server

@test "members of the consumer protocol keep their epochs and partitions when their coordinator is killed" {
  start_cluster
  klog-topic create "$URL/t" --partitions 4 --replicas 3
  background wire consumer_groups outlast "$(kafka_url_of 1)" >coordinator
  local members=$!
  wait_until has_lines coordinator 1
  await_health
  kill_nodes "$(<coordinator)"
  kafka_url_of "$(other_than "$(<coordinator)")" >go
  wait "$members"
  assert_equal "$(klog-group describe "$URL" g --json | jq -r .member | xargs)" "first first first first"
}
