#!/usr/bin/env bats
# The consumer group protocol, with Kafka's Java clients, librdkafka and a real broker.
# bats file_tags=downloads
# shellcheck disable=SC2034 # The helpers read these variables.

load ../groups
load kafka
load ../server
load clients

serve_topic() {
  klog-topic create data/t --partitions 4
  append_to_each 1 20
  start_server data -c group.consumer.heartbeat.interval.ms=100
  KAFKA_ADDRESS=$BROKER
}

# java_member FILE PROTOCOL [NAME=VALUE...]: leaves its id in $!, and its log in FILE.log.
java_member() {
  local setting settings=()
  for setting in "group.protocol=$2" auto.commit.interval.ms=100 "${@:3}"; do
    settings+=(--consumer-property "$setting")
  done
  KLOG_KAFKA_LOG=info background "$KLOG_ROOT/scripts/kafka" console-consumer --bootstrap-server "$KAFKA_ADDRESS" \
    --topic t --group g --from-beginning "${settings[@]}" >"$1" 2>"$1.log"
}

stop_member() {
  kill "$1"
  wait "$1" || true
}

# listed: the name, type and protocol of each group, by kafka-groups.
listed() {
  kafka_client groups --list | awk 'NR > 1 && NF { print tolower($1 " " $2 " " $3) }'
}

@test "a running group changes to the consumer protocol and back, and Kafka's tools follow it" {
  serve_topic
  java_member old classic heartbeat.interval.ms=100 \
    partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor
  wait_until column_is committed "5 5 5 5"
  assert_equal "$(listed)" "g classic consumer"

  java_member new consumer group.remote.assignor=range
  local new=$!
  wait_until shares_are "2 2"
  append_to_each 21 40
  wait_until column_is committed "10 10 10 10"
  assert_read_once 40 old new
  assert_equal "$(wc -l <new)" 10
  assert_equal "$(listed)" "g consumer consumer"
  assert_matches "$(kafka_client consumer-groups --describe --group g --state)" "range +Stable +2"
  assert_matches "$(kafka_client consumer-groups --describe --group g)" "g +t +3 +10 +10 +0 +[^ ]+ +/127.0.0.1"

  stop_member "$new"
  wait_until shares_are 4
  append_to_each 41 60
  wait_until column_is committed "15 15 15 15"
  assert_read_once 60 old new
  assert_equal "$(listed)" "g classic consumer"
  run -1 grep 'Lost previously assigned' old.log
}

@test "kcat joins a group of the consumer protocol, which Kafka's tool then resets and deletes" {
  serve_topic
  java_member java consumer
  local java=$!
  wait_until column_is committed "5 5 5 5"
  background kcat -b "$BROKER" -u -X heartbeat.interval.ms=100 -X auto.commit.interval.ms=100 -G g t >old 2>old.log
  local kcat=$!
  wait_until shares_are "2 2"
  append_to_each 21 40
  wait_until column_is committed "10 10 10 10"
  assert_read_once 40 java old
  stop_member "$kcat"
  wait_until shares_are 4
  assert_contains "$(kafka_client consumer-groups --delete-offsets --group g --topic t:0 2>&1)" "actively subscribed"

  stop_member "$java"
  wait_until has_members 0
  kafka_client consumer-groups --reset-offsets --group g --topic t --to-offset 2 --execute
  assert_equal "$(column_of committed)" "2 2 2 2"
  kafka_client consumer-groups --delete --group g
  assert_equal "$(listed)" ""
}

@test "when a member joins a group of 50, those that keep their partitions do not pause" {
  install_python_clients
  klog-topic create data/wide --partitions 100
  start_server data -c group.consumer.heartbeat.interval.ms=200
  run -0 --separate-stderr "$PYTHON" -B "$CLIENTS/fifty_members.py" "$BROKER"
  assert_output "49 read on, 49 were undisturbed, and the newcomer has 1"
}

@test "Kafka answers the consumer protocol as klog does, and each reads the other's records" {
  local scenario settings=(offsets.topic.num.partitions=1 group.consumer.session.timeout.ms=600000
    group.consumer.max.session.timeout.ms=600000)
  start_kafka "${settings[@]}"
  kafka_client topics --create --topic t --partitions 4
  for scenario in refuse share commit return_as_static match leave_behind; do
    wire consumer_groups "$scenario" "kafka://$KAFKA_ADDRESS"
  done
  for PLACE in "kafka://$KAFKA_ADDRESS" kafka/data; do
    assert_equal "$(column_of member | xargs -n 1 | sort | xargs)" "first first second second"
  done
  wire consumer_groups show "kafka://$KAFKA_ADDRESS" >left
  stop_kafka

  # klog takes up the two members and adds one of each protocol. Then Kafka takes up all four.
  start_server kafka/data
  assert_equal "$(wire consumer_groups show "$KAFKA_URL")" "$(<left)"
  assert_equal "$(wire consumer_groups try_joining "$KAFKA_URL")" 0
  wire consumer_groups join_as_classic "$KAFKA_URL"
  wire consumer_groups show "$KAFKA_URL" >left
  stop_server
  start_kafka "${settings[@]}"
  assert_equal "$(wire consumer_groups show "kafka://$KAFKA_ADDRESS")" "$(<left)"
  PLACE=kafka://$KAFKA_ADDRESS has_members 4
}
