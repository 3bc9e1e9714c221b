#!/usr/bin/env bats
# The consumer group protocol on a lone klog-serve. Its members are those of wire/consumer_groups.py.

load groups
load server

setup() {
  enter_test
  klog-topic create data/t --partitions 4
  append_to_each 1 20
}

@test "members of the consumer protocol share a topic, and their group is described, listed and deleted" {
  start_server
  wire consumer_groups share "$KAFKA_URL"
  assert_equal "$(klog-group list data)" ""
}

@test "a heartbeat that is wrong gets the error that names its fault" {
  start_server
  wire consumer_groups refuse "$KAFKA_URL"
}

@test "a member commits and fetches offsets at its epoch, also in a transaction" {
  start_server
  wire consumer_groups commit "$KAFKA_URL"
  column_is committed "3 null null null"
}

@test "offsets are committed and fetched by the topic's id" {
  start_server
  wire consumer_groups commit_by_id "$KAFKA_URL"
  column_is committed "2 null null null"
}

@test "a static member of the consumer protocol comes back to its partitions" {
  start_server
  wire consumer_groups return_as_static "$KAFKA_URL"
}

@test "a pattern matches whole names, and takes up a topic that comes later" {
  start_server data -c group.consumer.heartbeat.interval.ms=50
  wire consumer_groups match "$KAFKA_URL"
}

@test "members of the consumer protocol outlast a killed server with their epochs and partitions" {
  start_server
  background wire consumer_groups outlast "$KAFKA_URL" >coordinator
  local members=$!
  wait_until has_lines coordinator 1
  stop_server KILL
  start_server
  echo "$KAFKA_URL" >go
  wait "$members"
}

@test "klog-group and klog-dump show members of the consumer protocol" {
  start_server
  wire consumer_groups leave_behind "$KAFKA_URL"
  for PLACE in data "$KAFKA_URL" "$ZMQ_URL"; do
    assert_equal "$(column_of member | xargs -n 1 | sort | xargs)" "first first second second"
    has_members 2
    run -1 klog-group reset "$PLACE/t" g --to earliest
  done
  klog-dump data/__consumer_offsets --records --json >records
  assert_equal "$(jq -c '.decoded | select(.type == "consumer_member") | [.member, .instance_id, .topics, .pattern]' records)" \
    $'["first",null,["t"],""]\n["second","two",[],"t"]'
  assert_equal "$(jq -c '.decoded | select(.type == "consumer_pattern") | .topics' records)" '["t"]'
}

@test "a local member waits for the sessions of the consumer protocol to end, and a client for the local member" {
  start_server
  wire consumer_groups leave_behind "$KAFKA_URL"
  stop_server
  start_server data -c group.consumer.session.timeout.ms=500 -c group.consumer.heartbeat.interval.ms=100
  background klog-read data/t -g g -f >seen
  local reader=$!
  wait_until column_is committed "5 5 5 5"
  wait_until grep -q "member .second. has timed out" server.log
  assert_equal "$(wire consumer_groups try_joining "$KAFKA_URL")" 14
  kill "$reader"
  wait "$reader" || true
  assert_equal "$(wire consumer_groups try_joining "$KAFKA_URL")" 0
}

@test "using a group on the path dismisses the members of the consumer protocol that a stopped server has left" {
  start_server
  wire consumer_groups leave_behind "$KAFKA_URL"
  stop_server
  klog-group reset data/t g --to latest
  start_server
  PLACE=$KAFKA_URL has_members 0
}

@test "a heartbeat interval that is not below the session timeout stops the server" {
  run --separate-stderr timeout 60 klog-serve data --listen kafka://127.0.0.1:0 -c group.consumer.session.timeout.ms=1s
  ((status != 0))
  assert_contains "$stderr" "group.consumer.heartbeat.interval.ms must be above 0 and below"
}
