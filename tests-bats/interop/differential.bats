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
  start_kafka log.cleaner.enable=false
  start_server
  wire differential "kafka://$KAFKA_ADDRESS" "$1" >from_kafka
  wire differential "$KAFKA_URL" "$1" >from_klog
  has_lines from_kafka 1000
  assert_equal "$(<from_klog)" "$(<from_kafka)"
  wire every_version "kafka://$KAFKA_ADDRESS" "$(clients_jar)" "$1" >from_kafka
  wire every_version "$KAFKA_URL" "$(clients_jar)" "$1" >from_klog
  has_lines from_kafka 1000
  diff from_kafka from_klog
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
