#!/usr/bin/env bats
# klog's tools under the quotas and the session limits of a real broker.

load kafka
load ../server

@test "under a quota each record is written and read once, and a batch that can never pass is an error" {
  start_kafka quota.window.num=2
  local url=kafka://$KAFKA_ADDRESS options=(-X client.id=slow -X request.timeout.ms=2s)
  klog-topic create "$url/small"
  klog-topic create "$url/large"
  seq -f %099.0f 3000 >lines
  kafka_client configs --alter --client slow --add-config producer_byte_rate=80000,consumer_byte_rate=80000
  klog-append "$url/small" "${options[@]}" --batch-size 20K lines
  klog-read "$url/small" -g g "${options[@]}" -X max.partition.fetch.bytes=30000 | cmp - lines

  klog-append "$url/large" --batch-size 500K --linger 1h lines
  run -1 klog-read "$url/large" "${options[@]}" --retry-for 1s
  assert_contains "$output" "quota lets nothing pass from offset 0 on"
}

@test "a connection logs in again before its SASL session ends" {
  local port module=org.apache.kafka.common.security.scram.ScramLoginModule
  port=$(/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  KLOG_KAFKA_EXTRA_LISTENER=SASL_PLAINTEXT://127.0.0.1:$port start_kafka sasl.enabled.mechanisms=SCRAM-SHA-256 \
    listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT \
    "listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config=$module required;" \
    listener.name.sasl_plaintext.scram-sha-256.connections.max.reauth.ms=2000
  kafka_client configs --alter --user shop --add-config 'SCRAM-SHA-256=[password=secret]'
  printf '%s\n' security.protocol=SASL_PLAINTEXT sasl.mechanism=SCRAM-SHA-256 sasl.username=shop sasl.password=secret >client.conf
  wait_until klog-topic create "kafka://127.0.0.1:$port/t" --config client.conf

  # Without acknowledgements nothing is sent twice, so a connection that the broker closes fails the run.
  count_slowly() {
    for number in {1..25}; do echo "$number" && sleep 0.2; done
  }
  count_slowly | klog-append "kafka://127.0.0.1:$port/t" --config client.conf --acks 0 --linger 0
  assert_equal "$(klog-read "kafka://$KAFKA_ADDRESS/t")" "$(seq 25)"
}

@test "Kafka blames the same records for a refused batch" {
  start_kafka
  wire server_answers record_errors "kafka://$KAFKA_ADDRESS"
}
