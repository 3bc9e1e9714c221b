#!/usr/bin/env bats
# Copies of a running Kafka. All tests share one broker and one JVM of clients.

load kafka
load shared_peer
load ../server

format='%o %T %k %s\n'

# agrees_with_kafka COPY TOPIC LEVEL: the copy reads as the topic does to Kafka's consumer.
agrees_with_kafka() {
  peer consume "$2" "$3" 0 "$PWD/theirs"
  klog-read "$1/$2" --isolation "$3" -F "$format" | cmp - theirs
}

@test "a topic is backed up twice, promoted and served, and a Java consumer resumes at its old offset" {
  local source=kafka://$KAFKA_ADDRESS/orders
  peer create orders 1 retention.ms=86400000
  send orders plain first 1000
  peer store orders billing 400
  klog-replicate "$source" backup --once --groups
  send orders plain second 1000
  peer store orders billing 1700
  klog-replicate "$source" backup --once --groups
  assert_same_file backup/orders-0/00000000000000000000.log "$DATA/orders-0/00000000000000000000.log"
  grep -qx retention.ms=86400000 backup/orders.topic

  klog-cluster promote backup
  start_server backup
  echo k:after | klog-append "$KAFKA_URL/orders" -K :
  kafka console-consumer --bootstrap-server "$BROKER" --topic orders --group billing --max-messages 301 \
    --timeout-ms 120000 >resumed
  assert_equal "$(sed -n '1p;$p' resumed)" $'second-701-of-a-kind-that-compresses\nafter'
}

@test "transactions read the same from a running copy, and promotion aborts the open one" {
  peer create mixed 1
  send mixed plain first 10
  background klog-replicate "kafka://$KAFKA_ADDRESS" copy --topics 'mix.*'
  local copier=$!
  send mixed txn-a kept 10
  send mixed txn-b dropped 10
  peer commit mixed txn-a
  peer abort mixed txn-b
  send mixed txn-a pending 10
  send mixed plain last 10
  wait_until agrees_with_kafka copy mixed uncommitted
  agrees_with_kafka copy mixed committed
  kill "$copier"
  wait "$copier"

  klog-replicate "$DATA/mixed" by-path --once
  agrees_with_kafka by-path mixed committed
  run -0 klog-cluster promote copy
  assert_contains "$output" 'aborted 1 open transaction'
  assert_equal "$(klog-read copy/mixed | cut -d - -f 1 | uniq | xargs)" 'first kept last'
  klog-check copy
}

has_compacted() {
  echo end:end >lines
  peer send table plain "$PWD/lines"
  ! klog-read "$DATA/table" | grep -q "^$1-1-"
}

@test "a copy that Kafka's cleaner has passed starts afresh, and has the same gaps" {
  local source=kafka://$KAFKA_ADDRESS/table
  peer create table 1 cleanup.policy=compact segment.ms=1 min.cleanable.dirty.ratio=0 delete.retention.ms=0
  send table plain old 100
  klog-replicate "$source" copy --once
  send table plain new 100
  wait_until has_compacted new
  run -0 klog-replicate "$source" copy --once
  assert_contains "$output" afresh
  assert_equal "$(klog-read copy/table -F "$format" | grep -v end)" "$(klog-read "$source" -F "$format" | grep -v end)"
  klog-check copy
}

@test "a range that Kafka has dropped is named, and a topic that it has made anew is not copied over" {
  local source=kafka://$KAFKA_ADDRESS/short
  peer create short 1
  seq 10 | klog-append "$source"
  klog-replicate "$source" copy --once
  seq 11 30 | klog-append "$source"
  klog-topic trim "$source" --before 25
  run -4 klog-replicate "$source" copy --once
  assert_contains "$output" 'dropped offsets 10 to 24'
  assert_equal "$(klog-read copy/short --from 10 -F "$format")" "$(klog-read "$source" -F "$format")"

  klog-topic delete "$source"
  wait_until klog-topic create "$source"
  seq 100 | klog-append "$source"
  run -1 klog-replicate "$source" copy --once
  assert_contains "$output" 'has the topic id'
  assert_equal "$(klog-read copy/short)" "$(seq 10 && seq 26 30)"
}

@test "a backup of Kafka outlives a trim of a compacted topic, and has the group without a name" {
  local source=kafka://$KAFKA_ADDRESS/ledger
  peer create ledger 1 cleanup.policy=compact,delete
  send ledger plain old 10
  # Java's consumer refuses the empty name, but the broker takes it.
  /usr/bin/python3 - "$KAFKA_ADDRESS" <<'PYTHON'
import sys, kafka
consumer = kafka.KafkaConsumer(bootstrap_servers=sys.argv[1], group_id="", enable_auto_commit=False)
consumer.commit({kafka.TopicPartition("ledger", 0): kafka.OffsetAndMetadata(3, "its-own-state")})
PYTHON
  klog-replicate "$source" backup --once --groups
  klog-topic trim "$source" --before latest
  send ledger plain new 5
  run -0 klog-replicate "$source" backup --once --groups
  assert_equal "$(klog-read backup/ledger | cut -d - -f 1 | uniq -c | xargs)" '10 old 5 new'
  grep -q its-own-state backup/__consumer_offsets-*/*.log
}
