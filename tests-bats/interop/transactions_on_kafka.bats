#!/usr/bin/env bats
# klog's transactional client against a real broker.
# shellcheck disable=SC2034 # lost_commits.bash reads the variables.

load ../cluster
load kafka
load ../server
load ../lost_commits

@test "on Kafka, the outcome of a commit without an answer is found out, in both protocols" {
  local direct inner controller
  read -r PROXY_PORT direct inner controller < <(free_ports 4)
  DIRECT_URL=kafka://127.0.0.1:$direct
  # The broker sends itself the markers on a listener of its own, which no proxy holds up.
  start_kafka "listeners=PLAINTEXT://127.0.0.1:$direct,INNER://127.0.0.1:$inner,CONTROLLER://127.0.0.1:$controller" \
    "advertised.listeners=PLAINTEXT://127.0.0.1:$PROXY_PORT,INNER://127.0.0.1:$inner" \
    listener.security.protocol.map=PLAINTEXT:PLAINTEXT,INNER:PLAINTEXT,CONTROLLER:PLAINTEXT \
    inter.broker.listener.name=INNER "controller.quorum.voters=1@127.0.0.1:$controller"
  check_lost_commits new
  has_sent "$END_TXN" 5
  check_lost_commits old --old-protocol
  has_sent "$END_TXN" 4
}

@test "on Kafka, klog appends atomically, runs a pipeline, and lists and aborts transactions" {
  start_kafka transaction.partition.verification.enable=false transaction.max.timeout.ms=600000
  local url=kafka://$KAFKA_ADDRESS
  seq 20000 | klog-append "$url/in" --atomic --partitions 3 --batch-size 4K
  klog-group run "$url/in" g --batch 1000 --output "$url/out" -- cat
  assert_equal "$(klog-read "$url/out" | sort -n)" "$(seq 20000)"
  klog-group run "$url/in" g --batch 1000 --output "$url/out" -- cat
  assert_equal "$(kafka_client console-consumer --topic out --from-beginning --isolation-level read_committed \
    --max-messages 20000 --timeout-ms 60000 2>/dev/null | sort -n)" "$(seq 20000)"
  assert_equal "$(klog-read "$url/out" --isolation uncommitted | wc -l)" 20000

  klog-topic create "$url/t"
  wire open_transaction "$url" known t:0
  wire open_transaction "$url" lost t:0 --hanging
  echo behind | klog-append "$url/t"
  klog-topic transactions "$url" --json >listed
  assert_equal "$(jq -c '[.state, .first_offset, .held_back]' listed | sort | xargs)" '[hanging,1,2] [ongoing,0,3]'
  for id in $(jq -r .id listed); do klog-topic transactions "$url" --abort "$id"; done
  assert_equal "$(klog-read "$url/t")" behind
}

@test "on a Kafka with too few brokers for its transactions, a worker names --at-least-once" {
  start_kafka transaction.state.log.replication.factor=3
  local url=kafka://$KAFKA_ADDRESS
  klog-append "$url/out" <<<0
  klog-append data/in <<<1
  run -1 klog-group run data/in g --output "$url/out" --retry-for 3s -- touch ran
  assert_contains "$output" --at-least-once
  [[ ! -e ran ]]
  klog-group run data/in g --output "$url/out" --at-least-once -- cat
  assert_equal "$(klog-read "$url/out" | xargs)" "0 1"
}
