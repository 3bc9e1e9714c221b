# A real Kafka broker for one test: `load kafka`, which includes the shared support.
#
# The broker's log directory is kafka/data. The end of the test ends the broker.

source "$(dirname "${BASH_SOURCE[0]}")/../support.bash"

teardown() {
  kill_kafka
  leave_test
}

# kafka COMMAND [ARGUMENT...]: see scripts/kafka --help.
kafka() {
  "$KLOG_ROOT/scripts/kafka" "$@" 3>&-
}

# format_kafka [NAME=VALUE...]: only for tests that put files into kafka/data before the first start.
format_kafka() {
  kafka format "$BATS_TEST_TMPDIR/kafka" "$@"
}

# start_kafka [NAME=VALUE...]: sets KAFKA_ADDRESS, which differs at every start.
start_kafka() {
  KAFKA_ADDRESS=$(kafka start "$BATS_TEST_TMPDIR/kafka" "$@")
}

stop_kafka() {
  kafka stop "$BATS_TEST_TMPDIR/kafka"
}

kill_kafka() {
  kafka kill "$BATS_TEST_TMPDIR/kafka"
}

# kafka_client TOOL [ARGUMENT...]: runs one of Kafka's tools against the test's broker.
kafka_client() {
  kafka "$1" --bootstrap-server "$KAFKA_ADDRESS" "${@:2}"
}
