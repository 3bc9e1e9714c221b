#!/usr/bin/env bats
# Unmodified clients and applications against klog-serve.
# bats file_tags=downloads

load kafka
load ../topics
load ../server
load clients

setup() {
  enter_test
  start_server
  # shellcheck disable=SC2034 # kafka_client uses it.
  KAFKA_ADDRESS=$BROKER
}

python_client() {
  install_python_clients
  client=("$PYTHON" -B "$CLIENTS/python_clients.py" "$1" "$BROKER")
}

go_client() {
  need_go
  go build -C "$CLIENTS/go" -buildvcs=false -o "$CACHE/go-clients" .
  client=("$CACHE/go-clients" "$1" "$BROKER")
}

# second_member_gets_some: it feeds the topic until the group has rebalanced.
second_member_gets_some() {
  seq -f 'filler%g' 20 | klog-append data/t
  grep -q filler second
}

both_have_seen() {
  [[ $(cat first second | grep -v filler | sort -nu) == "$(seq "$1")" ]]
}

# Administers, produces, consumes in a group through a rebalance, and gets past the gaps of compaction.
exercise_client() {
  assert_equal "$("${client[@]}" create)" 123456789
  seq 100 | "${client[@]}" produce
  background "${client[@]}" consume >first
  wait_until has_lines first 100
  background "${client[@]}" consume >second
  wait_until second_member_gets_some
  seq 101 200 | "${client[@]}" produce
  wait_until both_have_seen 200
  wait_until grep -qE '^1[1-9][0-9]$' first
  klog-check data
  assert_equal "$("${client[@]}" delete)" g
  stop_server
  rm -r data
  make_gaps
  start_server
  assert_passes_gaps timeout 60 "${client[@]:0:${#client[@]}-1}" "$BROKER" gaps
}

@test "confluent-kafka" {
  python_client confluent_kafka
  exercise_client
}

@test "kafka-python" {
  python_client kafka_python
  exercise_client
}

@test "franz-go" {
  go_client franz-go
  exercise_client
}

@test "sarama" {
  go_client sarama
  exercise_client
}

@test "Kafka's own tools administer, produce and consume" {
  kafka_client topics --create --topic t --partitions 2 --config retention.ms=5000000
  kafka_client topics --alter --topic t --partitions 3
  kafka_client configs --alter --topic t --add-config 'cleanup.policy=[compact,delete]' --delete-config retention.ms
  run -0 kafka_client topics --describe --topic t
  assert_matches "$output" 'PartitionCount: 3.*Configs: cleanup.policy=compact,delete'$'\n'
  kafka_client configs --alter --entity-type brokers --entity-default --add-config log.retention.ms=7000000
  assert_contains "$(kafka_client configs --describe --all --topic t)" ' retention.ms=7000000 '

  printf 'k\ta\nk\tb\n' | kafka_client console-producer --topic t --property parse.key=true
  echo c | klog-append data/t -k k
  echo '{"version":1,"partitions":[{"topic":"t","partition":2,"offset":1}]}' >trim.json
  assert_contains "$(kafka_client delete-records --offset-json-file trim.json)" 'low_watermark: 1'
  run -0 --separate-stderr kafka_client console-consumer --topic t --from-beginning --max-messages 2 --timeout-ms 60000
  assert_output b c
  assert_contains "$(kafka_client get-offsets --topic t --time max-timestamp)" t:2:2
  run -0 kafka java org.apache.kafka.tools.LogDirsCommand --bootstrap-server "$BROKER" --describe
  assert_contains "$output" '"partition":"t-2"'
  kafka_client topics --delete --topic t
  [[ ! -e data/t.topic ]]
}

@test "Java places keys as klog does, and gets past the gaps of compaction from every offset" {
  make_gaps
  { echo :empty && seq -f 'clé-%g:v' 999; } >lines
  klog-append "$KAFKA_URL/ours" --partitions 15 -K : lines
  {
    printf '%s\n' 'create theirs 15' 'send theirs plain lines'
    for from in {0..6}; do echo "consume t committed $from from-$from"; done
  } | tr ' ' '\t' | kafka java "$BATS_TEST_DIRNAME/Peer.java" "$BROKER" max.partition.fetch.bytes=1 >answers
  assert_equal "$(sort -u answers)" ok
  diff <(klog-read "$ZMQ_URL/ours" -F '%p %k\n') <(klog-read "$ZMQ_URL/theirs" -F '%p %k\n')
  read_by_java() { cat "from-$1"; }
  assert_passes_gaps read_by_java
}

counts_are() {
  [[ $(klog-read data/counts --latest -K = 2>/dev/null | sort | xargs) == "$1" ]]
}

@test "a Kafka Streams word count restores its state after a restart" {
  echo 'to be or not to be' | klog-append data/lines --partitions 2
  background "$KLOG_ROOT/scripts/kafka" java "$CLIENTS/WordCount.java" "$BROKER" "$PWD/first"
  wait_until counts_are 'be=2 not=1 or=1 to=2'
  kill $!
  wait $! || true
  echo 'be quick' | klog-append data/lines
  background "$KLOG_ROOT/scripts/kafka" java "$CLIENTS/WordCount.java" "$BROKER" "$PWD/second"
  wait_until counts_are 'be=3 not=1 or=1 quick=1 to=2'
}

@test "Kafka Connect copies a file through a topic, twice in a row" {
  printf '%s\n' "bootstrap.servers=$BROKER" offset.storage.file.filename=offsets listeners=http://127.0.0.1:0 \
    {key,value}.converter=org.apache.kafka.connect.storage.StringConverter plugin.discovery=service_load \
    offset.flush.interval.ms=100 {offset.flush,task.shutdown.graceful}.timeout.ms=60000 >worker
  printf '%s\n' name=source connector.class=FileStreamSource file=in topic=t >source
  printf '%s\n' name=sink connector.class=FileStreamSink file=out topics=t >sink
  for last in 10 20; do
    seq $((last - 9)) "$last" >>in
    background "$KLOG_ROOT/scripts/kafka" java org.apache.kafka.connect.cli.ConnectStandalone worker source sink
    wait_until has_lines out "$last"
    kill $!
    wait $! || true
  done
  assert_same_file out in
}
