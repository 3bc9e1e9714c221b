#!/usr/bin/env bats
# A seeded sequence of operations, wrong ones too, gets the same results from Kafka and from klog-serve.

load kafka
load ../server

# The jar of Kafka's client, which holds the schemas of all messages.
clients_jar() {
  local version
  version=$(sed -n 's/^readonly kafka_version=//p' "$KLOG_ROOT/scripts/lib/kafka-jvm.bash")
  echo "${XDG_CACHE_HOME:-$HOME/.cache}/klog/kafka-$version/libs/kafka-clients-$version.jar"
}

# assert_alike SEED
assert_alike() {
  local script session=group.consumer.session.timeout.ms=600000
  start_kafka log.cleaner.enable=false "$session" group.consumer.max.session.timeout.ms=600000
  start_server data -c "$session"
  wire differential "kafka://$KAFKA_ADDRESS" "$1" >from_kafka
  wire differential "$KAFKA_URL" "$1" >from_klog
  has_lines from_kafka 1000
  assert_equal "$(<from_klog)" "$(<from_kafka)"
  for script in every_version every_group_request every_admin_request; do
    wire "$script" "kafka://$KAFKA_ADDRESS" "$(clients_jar)" "$1" >from_kafka
    wire "$script" "$KAFKA_URL" "$(clients_jar)" "$1" >from_klog
    has_lines from_kafka 1000
    diff from_kafka from_klog
  done
}

@test "Kafka and klog-serve answer one sequence of operations alike, and a topic takes all of Kafka's settings" {
  assert_alike 1
  wire scenarios kafkas_settings "$KAFKA_URL" "kafka://$KAFKA_ADDRESS"
}

@test "Kafka and klog-serve answer another sequence alike, and differ as docs/compatibility.md says" {
  assert_alike "${KLOG_TEST_SEED:-2}"
  wire compatibility kafkas_column "kafka://$KAFKA_ADDRESS"
  wire differences "kafka://$KAFKA_ADDRESS" "$(clients_jar)" kafka
  wire differences "$KAFKA_URL" "$(clients_jar)" klog
}
