#!/usr/bin/env bats
# The newest versions of Kafka's requests: topic ids, leader hints, and what docs/compatibility.md lists.

load support
load server
load cluster

@test "the server advertises the requests and versions that docs/compatibility.md lists" {
  start_server
  wire compatibility klogs_column "$KAFKA_URL"
}

@test "a request for a feature that klog lacks is refused with the reason, and its connection stays" {
  start_server
  wire compatibility unserved "$KAFKA_URL"
}

@test "ListOffsets finds nothing in tiered storage, and refuses a partition that it names twice" {
  start_server
  wire compatibility special_offsets "$KAFKA_URL"
}

@test "ListTransactions takes a pattern for the whole id" {
  start_server
  wire compatibility transactions_by_pattern "$KAFKA_URL"
}

@test "a deleted topic's id neither writes, reads nor deletes the topic that has its name now" {
  start_server
  wire topic_ids replaced_topic "$ZMQ_URL"
}

@test "a session by ids does not slip into a new topic of the same name, and takes no names" {
  start_server
  wire topic_ids sessions "$KAFKA_URL"
}

@test "topics without an id, or with the same, each get one that holds across a restart" {
  echo first | klog-append made/t
  local name id
  mkdir data
  # Directories of Kafka's: two of an old broker, and two of which one is a copy of the other.
  for name in old older twin twin2; do
    mkdir "data/$name-0"
    cp made/t-0/*.log "data/$name-0"
  done
  printf 'version: 0\ntopic_id: a2xvZy1rYWZrYS1wZWVyIQ' | tee data/twin{,2}-0/partition.metadata
  start_server
  wire topic_ids print_ids "$KAFKA_URL" old older twin twin2 >ids
  assert_equal "$(sort -u ids | wc -l)" 4
  stop_server

  start_server
  while read -r id; do wire topic_ids append_by_id "$KAFKA_URL" "$id" "$id"; done <ids
  assert_equal "$(for name in old older twin twin2; do klog-read "data/$name" --tail 1; done)" "$(<ids)"
}

@test "a broker that does not lead a partition says who does, and where" {
  start_cluster
  create_on 1,2,3
  klog-cluster reassign "$URL/t" --to 2,1,3
  wait_until partition_is t 0 leader 2
  wire topic_ids leader_hints "$(kafka_url_of 1)" "$(kafka_url_of 2)"
}
