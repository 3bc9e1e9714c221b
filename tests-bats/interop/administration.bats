#!/usr/bin/env bats
# Kafka's own administration tools against klog-serve, alone and in a cluster.
# shellcheck disable=SC2034 # cluster.bash reads the options.

load ../support
load ../server
load ../cluster

# tool NAME [ARGUMENT...]: against the cluster, or else the lone server.
tool() {
  "$KLOG_ROOT/scripts/kafka" "$1" --bootstrap-server "${BROKERS-$BROKER}" "${@:2}" 3>&-
}

# plan REPLICAS [LOG_DIRS]: for t-0, as JSON arrays.
plan() {
  jq -n --argjson replicas "$1" --argjson dirs "${2-null}" \
    '{version: 1, partitions: [{topic: "t", partition: 0, $replicas} + if $dirs then {log_dirs: $dirs} else {} end]}' \
    >plan.json
}

reassign() {
  tool reassign-partitions --reassignment-json-file plan.json "$@"
}

@test "kafka-topics pages, and kafka-features, kafka-cluster and kafka-configs describe a lone server" {
  klog-topic create data/t --partitions 5
  klog-topic create data/u --partitions 2
  start_server
  assert_equal "$(tool topics --describe --partition-size-limit-per-response 2 |
    sed -nE 's/.*Topic: (\w+)\s+Partition: ([0-9]+)\s+Leader: 0.*/\1\2/p' | sort | xargs)" 't0 t1 t2 t3 t4 u0 u1'

  run -0 tool features describe
  assert_matches "$output" 'group\.version[^F]*FinalizedVersionLevel: 1'
  assert_matches "$output" 'transaction\.version[^F]*FinalizedVersionLevel: 2'
  assert_contains "$("$KLOG_ROOT/scripts/kafka" cluster list-endpoints --bootstrap-server "$BROKER" 3>&-)" "${BROKER#*:}"

  run -0 tool configs --describe --broker 0 --all
  assert_contains "$output" " log.dirs=$(pwd -P)/data "
  assert_contains "$output" " listeners=PLAINTEXT://$BROKER "
  assert_contains "$(tool leader-election --election-type preferred --topic t --partition 0)" 'already elected'
  plan '[0]' "[\"$(pwd -P)/data\"]"
  assert_contains "$(reassign --execute)" 'Successfully started moving log directory'
  assert_contains "$(reassign --verify)" 'Reassignment of partition t-0 is completed'
}

@test "kafka-configs and klog-cluster share quotas, which slow Java's producer and consumer" {
  klog-topic create data/t
  start_server data --metrics 127.0.0.1:0
  tool configs --alter --client slow --add-config producer_byte_rate=100000,consumer_byte_rate=100000
  assert_equal "$(klog-cluster quota list data --json | jq -c '[.client_id, .produce, .fetch]')" '["slow",100000,100000]'
  klog-cluster quota set data --user ann --fetch 1000
  assert_contains "$(tool configs --describe --entity-type users)" "'ann' are consumer_byte_rate=1000.0"
  run -1 tool configs --alter --user ann --add-config request_percentage=50
  assert_contains "$output" 'klog has the quotas producer_byte_rate and consumer_byte_rate'

  seq -f '%0999.0f' 1400 >records
  tool console-producer --topic t --producer-property client.id=slow <records
  tool console-consumer --topic t --partition 0 --offset earliest --max-messages 1400 \
    --consumer-property client.id=slow >consumed
  assert_same_file consumed records
  curl --silent --noproxy '*' "$(grep -o 'http://.*/metrics' "$BATS_TEST_TMPDIR/server.ready")" >page
  assert_equal "$(grep -cE '^klog_throttled_requests_total\S+ [1-9]' page)" 2

  tool configs --alter --client slow --delete-config producer_byte_rate,consumer_byte_rate
  assert_equal "$(klog-cluster quota list data --json | jq -r .user)" ann
}

@test "kafka-reassign-partitions moves a partition under a throttle, and kafka-leader-election elects" {
  NODE_OPTIONS=(-c leader.return.delay.ms=1h)
  start_cluster
  klog-topic create "$URL/t" --replicas 1
  klog-cluster reassign "$URL/t" --to 1
  for _ in {1..5}; do head -c 3000 /dev/urandom | base64 -w 0 | klog-append "$URL/t"; done

  plan '[2, 1]'
  assert_contains "$(reassign --execute --throttle 1)" 'Successfully started partition reassignment for t-0'
  assert_contains "$(reassign --verify)" 'still in progress'
  assert_matches "$(tool reassign-partitions --list)" 't-0: replicas: [12,]{3}\. adding: 2\.'
  assert_contains "$(tool configs --describe --broker 2)" follower.replication.throttled.rate=1
  reassign --execute --additional --throttle 100000000
  wait_until partition_is t 0 replicas '[2,1]'
  assert_contains "$(reassign --verify)" 'Reassignment of partition t-0 is completed'
  is_unthrottled() { ! grep -q throttled n2/klog.quotas n2/t.topic; }
  wait_until is_unthrottled

  partition_is t 0 leader 1
  assert_contains "$(tool leader-election --election-type preferred --all-topic-partitions)" 'for partitions t-0'
  wait_until partition_is t 0 leader 2
  assert_equal "$(tool log-dirs --describe --topic-list t | tail -n 1 |
    jq -c '[.brokers[] | select(.logDirs[0].partitions != []) | .broker] | sort')" '[1,2]'

  plan '[3]'
  reassign --execute --throttle 1
  assert_contains "$(reassign --cancel)" 'Successfully cancelled partition reassignment for: t-0'
  partition_is t 0 replicas '[2,1]'
  assert_replicas_agree t
}
