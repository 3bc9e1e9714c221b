#!/usr/bin/env bats
# Groups on klog-serve, with Kafka's Java clients and librdkafka.

load ../groups
load ../server

setup() {
  enter_test
  klog-topic create data/t --partitions 4
  append_to_each 1 20
  start_server
}

# java_member FILE [NAME=VALUE...]: leaves its id in $!, and its log in FILE.log.
java_member() {
  local setting settings=()
  for setting in heartbeat.interval.ms=100 auto.commit.interval.ms=100 "${@:2}"; do
    settings+=(--consumer-property "$setting")
  done
  KLOG_KAFKA_LOG=info background "$KLOG_ROOT/scripts/kafka" console-consumer --bootstrap-server "$BROKER" \
    --topic t --group g --from-beginning "${settings[@]}" >"$1" 2>"$1.log"
}

# kcat_member FILE [OPTION...]: the same.
kcat_member() {
  background kcat -b "$BROKER" -u -X auto.offset.reset=earliest -X heartbeat.interval.ms=100 \
    -X auto.commit.interval.ms=100 "${@:2}" -G g t >"$1" 2>"$1.log"
}

consumer_groups() {
  "$KLOG_ROOT/scripts/kafka" consumer-groups --bootstrap-server "$BROKER" "$@" 3>&-
}

stop_member() {
  kill "$1"
  wait "$1" || true
}

# share_and_hand_over JAVA_ASSIGNOR KCAT_ASSIGNOR: Java reads alone, then beside kcat, then kcat alone.
share_and_hand_over() {
  java_member java "partition.assignment.strategy=org.apache.kafka.clients.consumer.$1"
  local java=$!
  wait_until column_is committed "5 5 5 5"
  kcat_member kcat -X "partition.assignment.strategy=$2"
  wait_until shares_are "2 2"
  append_to_each 21 40
  wait_until column_is committed "10 10 10 10"
  assert_read_once 40 java kcat
  assert_equal "$(wc -l <kcat)" 10
  cp java.log while-sharing.log

  stop_member "$java"
  wait_until shares_are 4
  append_to_each 41 60
  wait_until column_is committed "15 15 15 15"
  assert_read_once 60 java kcat
}

@test "Java and kcat share a group with an eager assignor" {
  share_and_hand_over RangeAssignor range
  assert_matches "$(grep -m 1 'Revoke previously' while-sharing.log)" 'partitions .(t-[0-3],? ?){4}.$'
}

@test "Java and kcat share a group with a cooperative assignor, and only half of the partitions move" {
  share_and_hand_over CooperativeStickyAssignor cooperative-sticky
  assert_matches "$(grep -m 1 'Revoke previously' while-sharing.log)" 'partitions .(t-[0-3],? ?){2}.$'
}

@test "a static member restarts without a rebalance, and a second of its name fences it" {
  java_member first group.instance.id=one
  local first=$!
  wait_until column_is committed "5 5 5 5"
  kcat_member other
  wait_until shares_are "2 2"
  stop_member "$first"
  append_to_each 21 40
  java_member second group.instance.id=one
  wait_until column_is committed "10 10 10 10"
  assert_read_once 40 first second other

  kcat_member third -X group.instance.id=one
  wait_until grep -q FencedInstanceIdException second.log
  assert_equal "$(grep -c rebalanced other.log)" 1
}

@test "a member that is killed loses its partitions when its session ends" {
  stop_server
  start_server data -c group.min.session.timeout.ms=1000
  kcat_member first -X session.timeout.ms=2000
  local first=$!
  wait_until column_is committed "5 5 5 5"
  wait_until has_lines first 20
  kcat_member second
  wait_until shares_are "2 2"
  kill -KILL "$first"
  append_to_each 21 40
  wait_until column_is committed "10 10 10 10"
  assert_read_once 40 first second
  assert_contains "$(<server.log)" "has timed out"
}

@test "a member outlasts a restart of the server without a rebalance" {
  # By default, a Java client that reaches no broker forgets its metadata. As a group's leader it then takes the
  # topic for changed, and asks for a rebalance itself.
  java_member java metadata.recovery.strategy=none
  wait_until column_is committed "5 5 5 5"
  stop_server KILL
  append_to_each 21 40
  wait_until grep -q 'could not be established' java.log
  start_server data --listen "$KAFKA_URL"
  wait_until column_is committed "10 10 10 10"
  assert_read_once 40 java
  assert_equal "$(grep -c 'Successfully joined' java.log)" 1
}

@test "kafka-consumer-groups lists, describes, resets and deletes groups, local ones too" {
  background klog-read data/t -g here -f >/dev/null
  local reader=$!
  kcat_member kcat
  local member=$!
  wait_until column_is committed "5 5 5 5"
  wait_until column_is committed "5 5 5 5" here
  assert_equal "$(consumer_groups --list --state | awk 'NR > 1 { print $1, $2 }' | sort)" $'g Stable\nhere Stable'
  run consumer_groups --describe --all-groups
  assert_matches "$output" "g +t +3 +5 +5 +0 +rdkafka-[^ ]+ +/127.0.0.1 +rdkafka"
  assert_matches "$output" "here +t +3 +5 +5 +0 +$reader@"
  assert_contains "$(consumer_groups --delete --group g 2>&1)" GroupNotEmptyException
  assert_contains "$(consumer_groups --delete-offsets --group g --topic t:0 2>&1)" "actively subscribed"

  stop_member "$member"
  consumer_groups --reset-offsets --group g --topic t --to-offset 2 --execute
  consumer_groups --delete-offsets --group g --topic t:0
  assert_equal "$(column_of committed)" "null 2 2 2"
  consumer_groups --delete --group g
  assert_equal "$(klog-group list data)" here
}
