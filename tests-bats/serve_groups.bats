#!/usr/bin/env bats
# Groups on klog-serve, with python3-kafka as the client.

load groups
load server

setup() {
  enter_test
  klog-topic create data/t --partitions 4
  append_to_each 1 20
}

group_client() {
  /usr/bin/python3 -B "$KLOG_ROOT/tests-bats/group_client.py" "$BROKER" "$@"
}

# start_member FILE: leaves the id of the client's own process in $!.
start_member() {
  background /usr/bin/python3 -B "$KLOG_ROOT/tests-bats/group_client.py" "$BROKER" consume g t >"$1"
}

@test "clients share a topic through rebalances, and klog-group shows who has what" {
  start_server
  start_member first
  local first=$!
  wait_until column_is lag "0 0 0 0"
  start_member second
  wait_until shares_are "2 2"
  append_to_each 21 40
  wait_until column_is committed "10 10 10 10"
  assert_equal "$(wc -l <second)" 10
  # This client joins again whenever its metadata changes.
  is_stable() { [[ $(group_client describe) == "g Stable 2 10 10 10 10" ]]; }
  wait_until is_stable

  kill "$first"
  wait_until shares_are 4
  append_to_each 41 60
  wait_until column_is committed "15 15 15 15"
  assert_read_once 60 first second
}

@test "a group moves between the server and local members, and keeps its offsets" {
  start_server
  klog-read data/t -g g -n 3 >seen
  group_client consume g t 6 >>seen
  klog-read data/t -g g -n 2 >>seen
  stop_server KILL
  start_server
  group_client consume g t 9 >>seen
  assert_read_once 20 seen

  klog-group reset data/t g --to 4
  assert_equal "$(group_client describe)" "g Empty 0 4 4 4 4"
  assert_equal "$(group_client consume g t 4 | sort -n)" "$(seq 17 20)"
  klog-check data
}

@test "a client waits while a group has local members, and they wait for the server's" {
  start_server
  background klog-read data/t -g g -f >local-first
  local reader=$!
  wait_until column_is lag "0 0 0 0"
  start_member remote
  local member=$!
  wait_until grep -q "in use by process $reader" server.log
  append_to_each 21 40
  wait_until has_lines local-first 40
  assert_matches "$(group_client describe)" "^g Stable 1 "

  kill "$reader"
  wait "$reader" || true
  append_to_each 41 60
  wait_until has_lines remote 20
  run klog-group reset data/t g --to 0
  assert_status 1
  assert_contains "$output" "in use by process $SERVER_PID"

  background klog-read data/t -g g -f >local-second
  append_to_each 61 80
  wait_until has_lines remote 40
  kill "$member"
  wait "$member"
  append_to_each 81 100
  wait_until has_lines local-second 20
  assert_read_once 100 local-first remote local-second
}

@test "more groups have members than the server may open files, also after a restart" {
  ulimit -n 200
  start_server
  group_client crowd 250 t
  stop_server
  start_server
  assert_equal "$(klog-group list data --json | jq -s 'map(select(.members == 1)) | length')" 250
  assert_equal "$(column_of committed g249)" "1 null null null"
}
