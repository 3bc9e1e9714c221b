#!/usr/bin/env bats
# Committed offsets, between klog and a real broker.

load kafka

# offsets_by_kafka GROUP: "TOPIC PARTITION COMMITTED END LAG MEMBER" for each partition.
offsets_by_kafka() {
  kafka_client consumer-groups --describe --group "$1" 2>/dev/null |
    awk -v group="$1" '$1 == group { print $2, $3, $4, $5, $6, $7 }' | sort
}

offsets_by_klog() {
  klog-group describe kafka/data "$1" --json |
    jq -r '"\(.topic) \(.partition) \(.committed) \(.end) \(.lag) \(.member // "-")"'
}

has_caught_up() {
  [[ $(klog-group list kafka/data --json | jq "select(.group == \"$1\").lag") == 0 ]]
}

@test "Kafka and klog agree on the offsets in Kafka's directory, whichever of them has committed" {
  start_kafka offsets.topic.num.partitions=7
  kafka_client topics --create --topic orders --partitions 3
  seq 30 | sed 's/.*/&:&/' | kafka_client console-producer --topic orders --property parse.key=true --property key.separator=:
  kafka_client consumer-groups --group paused --topic orders --reset-offsets --to-offset 4 --execute
  background kafka_client console-consumer --topic orders --group live --from-beginning \
    --consumer-property auto.commit.interval.ms=100 >/dev/null
  wait_until has_caught_up live

  assert_equal "$(klog-group list kafka/data)" $'live\npaused'
  assert_equal "$(offsets_by_klog paused)" "$(offsets_by_kafka paused)"
  assert_equal "$(offsets_by_klog live)" "$(offsets_by_kafka live)"
  assert_equal "$(klog-read kafka/data/orders -g paused --no-commit | wc -l)" 18
  run klog-group reset kafka/data/orders paused --to 0
  assert_status 1
  assert_contains "$output" "Kafka is running"

  stop_kafka
  assert_equal "$(klog-read kafka/data/orders -g paused -n 5 | wc -l)" 5
  assert_equal "$(klog-read kafka/data/orders -g from-klog -n 1 | wc -l)" 1
  local expected
  expected=$(offsets_by_klog paused)
  start_kafka offsets.topic.num.partitions=7
  assert_equal "$(offsets_by_kafka paused)" "$expected"
  assert_contains "$(kafka_client consumer-groups --list)" from-klog

  # As if the partition were on another broker.
  stop_kafka
  rm -r kafka/data/orders-1
  assert_matches "$(offsets_by_klog paused)" "orders 1 4 null null -"
}
