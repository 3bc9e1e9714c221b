#!/usr/bin/env bats
# What klog takes from a real broker and its tools, and where it must do as that broker does.

load kafka
load ../server
load shared_peer

@test "a copy keeps all of a topic that has an empty cleanup.policy or a negative retention.bytes" {
  local url=kafka://$KAFKA_ADDRESS
  peer create no-policy 1 cleanup.policy= retention.ms=1 retention.bytes=0
  peer create no-limit 1 retention.bytes=-7
  send no-policy plain a 20
  send no-limit plain a 20
  klog-replicate "$url" standby --once --no-keep-old --topics 'no-.*'
  klog-retain standby
  klog-compact standby --roll --force
  assert_equal "$(klog-read standby | wc -l)" 40
  assert_equal "$(klog-topic describe standby/no-limit --json | jq -r '.settings["retention.bytes"]')" -7
}

@test "import takes what kafka-consumer-groups exports for several groups" {
  local url=kafka://$KAFKA_ADDRESS
  peer create exported 1
  send exported plain a 10
  peer store exported first 3
  peer store exported second 7
  kafka_client consumer-groups --reset-offsets --to-current --topic exported --group first --group second \
    --dry-run --export >offsets.csv
  seq 10 | klog-append data/exported
  klog-group import data second offsets.csv
  assert_equal "$(klog-group export data second)" exported,0,7
}

@test "a leader assigns the new partitions of a topic that only another member reads" {
  local url=kafka://$KAFKA_ADDRESS
  echo a | klog-append "$url/leaders"
  echo b | klog-append "$url/others"
  background klog-read "$url/leaders" -g g -f "${ALERT[@]}" >first
  wait_until has_lines first 1
  # This member never asks for metadata again.
  background klog-read "$url/others" -g g -f -X metadata.max.age.ms=1h -X heartbeat.interval.ms=50 >second
  wait_until has_lines second 1
  klog-topic alter "$url/others" --partitions 2
  wait_until klog-append "$url/others" -p 1 <<<new
  wait_until grep -qx new second
}

@test "a read that an open transaction ends early says so, on the URL and in the directory" {
  local place
  peer create held 1
  send held plain a 2
  send held txn-held b 2
  send held plain c 2
  for place in "kafka://$KAFKA_ADDRESS" "$DATA"; do
    run -0 --separate-stderr klog-read "$place/held" -F '%o\n'
    assert_output 0 1
    assert_contains "$stderr" transaction
  done
  peer abort held txn-held
}
