#!/usr/bin/env bats
# sarama's and confluent-kafka's admin and transactional calls have the same results on Kafka and on klog.

load servers

# sarama_calls VERSION: sarama picks its requests by the version of Kafka that it is told.
sarama_calls() {
  need_go
  go build -C "$CLIENTS/go" -buildvcs=false -o "$PWD/sarama" "$PROGRAMS/sarama_calls.go"
  timeout 300 ./sarama "$BROKERS" "$1"
}

confluent_kafka_calls() {
  install_python_clients
  timeout 300 "$PYTHON" -B "$PROGRAMS/rdkafka_admin.py" "$BROKERS"
  klog-topic create "kafka://$BROKERS/t" --partitions 2
  timeout 300 "$PYTHON" -B "$CLIENTS/rdkafka_transactions.py" "$BROKERS" scenarios
  assert_equal "$(records t '%p %s' uncommitted | sort -s -k 1,1 | cut -c 3- | xargs)" \
    'committed aborted fenced succeeded expired last committed aborted fenced succeeded last'
}

@test "sarama on Kafka" {
  use_kafka
  sarama_calls 4.1.0
}

@test "sarama on klog" {
  use_klog
  sarama_calls 4.1.0
}

@test "confluent-kafka on Kafka" {
  use_kafka transaction.abort.timed.out.transaction.cleanup.interval.ms=200
  confluent_kafka_calls
}

@test "confluent-kafka on klog" {
  use_klog
  confluent_kafka_calls
}
