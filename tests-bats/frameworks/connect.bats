#!/usr/bin/env bats
# A distributed Kafka Connect worker with an exactly-once source is killed during a transaction.

load servers

# rest METHOD PATH [CURL_OPTION...]
rest() {
  curl --silent --fail --noproxy '*' -X "$1" -H 'Content-Type: application/json' "$WORKER/$2" "${@:3}" >/dev/null
}

start_worker() {
  start_program env KLOG_KAFKA_LOG=warn "$KLOG_ROOT/scripts/kafka" java \
    org.apache.kafka.connect.cli.ConnectDistributed worker
}

# assert_lines WRITTEN COMMITTED
assert_lines() {
  await has_written lines "$1"
  await has_committed lines "$2"
  assert_equal "$(records lines %s | sort -n)" "$(seq "$2")"
}

copy_a_file_exactly_once() {
  WORKER=http://127.0.0.1:$(free_ports 1)
  printf '%s\n' "bootstrap.servers=$BROKERS" "listeners=$WORKER" group.id=connect plugin.discovery=service_load \
    exactly.once.source.support=enabled {key,value}.converter=org.apache.kafka.connect.storage.StringConverter \
    config.storage.topic=configs offset.storage.topic=offsets status.storage.topic=statuses \
    {config,offset,status}.storage.replication.factor=-1 scheduled.rebalance.max.delay.ms=0 \
    task.shutdown.graceful.timeout.ms=60000 >worker
  # The interval is so long that only the task's orderly end commits.
  jq -n '{"connector.class": "FileStreamSource", file: "in", topic: "lines", "exactly.once.support": "required",
    "transaction.boundary": "interval", "transaction.boundary.interval.ms": "800000",
    "producer.override.transaction.timeout.ms": "900000"}' >source.json
  create lines
  seq 300 >in
  start_worker
  await rest PUT connectors/source/config --data @source.json
  assert_lines 300 0
  await rest POST connectors/source/tasks/0/restart
  assert_lines 300 300

  seq 301 600 >>in
  assert_lines 600 300
  kill_program
  start_worker
  assert_lines 900 300
  await rest POST connectors/source/tasks/0/restart
  assert_lines 900 600
}

@test "Connect on Kafka" {
  use_kafka
  copy_a_file_exactly_once
}

@test "Connect on klog" {
  use_klog
  copy_a_file_exactly_once
}

@test "Connect on three nodes" {
  use_cluster
  copy_a_file_exactly_once
}
