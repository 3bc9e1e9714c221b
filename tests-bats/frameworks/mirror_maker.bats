#!/usr/bin/env bats
# MirrorMaker 2 copies a topic, its settings and a group's offsets from one server to another.

load servers

# on_target COMMAND...
on_target() {
  BROKERS=$TARGET "$@"
}

has_setting() {
  [[ $(klog-topic describe "kafka://$TARGET/a.in" --json | jq -rs ".[0].settings[\"$1\"]") == "$2" ]]
}

# assert_mirrored COUNT: in each partition's order, with keys, headers and timestamps.
assert_mirrored() {
  local format='%p %k %s %h %T'
  await on_target has_committed a.in "$1"
  assert_equal "$(on_target records a.in "$format" | sort -s -k 1,1)" "$(records in "$format" | sort -s -k 1,1)"
}

# mirror USE_SOURCE USE_TARGET
mirror() {
  "$2"
  TARGET=$BROKERS
  "$1"
  printf '%s\n' clusters=a,b "a.bootstrap.servers=$BROKERS" "b.bootstrap.servers=$TARGET" \
    'a->b.'{enabled=true,topics=in} 'b->a.emit.heartbeats.enabled=false' a.consumer.isolation.level=read_committed \
    {,{checkpoints,heartbeats,offset-syncs}.topic.,{config,offset,status}.storage.}replication.factor=1 \
    {refresh.{topics,groups},sync.{topic.configs,group.offsets},emit.checkpoints}.interval.seconds=1 \
    sync.group.offsets.enabled=true offset.lag.max=0 offset.flush.interval.ms=500 \
    {,a.,b.}plugin.discovery=service_load >mm2.properties
  create in
  klog-topic alter "kafka://$BROKERS/in" -c retention.ms=123456789
  feed 1 300
  klog-read "kafka://$BROKERS/in" -g readers >/dev/null
  start_program env KLOG_KAFKA_LOG=warn "$KLOG_ROOT/scripts/kafka" java \
    org.apache.kafka.connect.mirror.MirrorMaker mm2.properties
  assert_mirrored 300
  has_setting retention.ms 123456789

  klog-topic alter "kafka://$BROKERS/in" -c retention.ms=987654321
  feed 301 600
  klog-read "kafka://$BROKERS/in" -g readers >/dev/null
  assert_mirrored 600
  await has_setting retention.ms 987654321
  # The target has no markers and no aborted records, so its offsets differ from the source's.
  await on_target has_read_all readers a.in
  assert_equal "$(sort offsets | xargs)" 'a.in,0,200 a.in,1,200 a.in,2,200'
}

@test "MirrorMaker 2 on Kafka" {
  mirror use_kafka use_kafka
}

@test "MirrorMaker 2 on klog" {
  mirror use_klog use_klog
}

@test "MirrorMaker 2 from Kafka to klog" {
  mirror use_kafka use_klog
}

@test "MirrorMaker 2 from klog to Kafka" {
  mirror use_klog use_kafka
}
