#!/usr/bin/env bats
# franz-go's own test suite, whole.

load servers

# Those that talk to the server. The others need none.
ON_SERVER=(Test{UnknownGroupOffsetFetchPinned,Ping,848RegexBrokerResolves,DirectPartitionPurge,AddRemovePartitions}
  TestConsume{TopicRetrieval,TopicRetrieval_Many,Regex,MaxDecompressBatchBytes} TestPauseIssue{489,Oct2023}
  TestIssue{325,337,434,523,648,769,810,831,865,1034,FetchLargerThanBrokerMaxReadBytes}
  TestIssueProduceSyncManualPartitionNegativeDoesNotPanic TestClient_Produce{,LargeMessages}
  Test{Pooling,HookPollStart,GroupSimple,GroupETL,TxnEtl})

# run_suite REPLICAS
run_suite() {
  local name package=github.com/twmb/franz-go/pkg/kgo
  go test -C "$CLIENTS/go" -buildvcs=false -vet=off -c -o "$PWD/kgo" "$package"
  # One test reads the package's source.
  env --chdir="$(go list -C "$CLIENTS/go" -f '{{.Dir}}' "$package")" \
    KGO_SEEDS="$BROKERS" KGO_TEST_RF="$1" KGO_TEST_RECORDS=2000 KGO_LOG_LEVEL=none \
    "$PWD/kgo" -test.v -test.parallel 4 -test.timeout 10m >results 2>&1 ||
    fail "$(grep -E -B 5 -e '--- FAIL|^panic' results || tail results)"
  # A test that misses a feature skips itself.
  for name in "${ON_SERVER[@]}"; do
    assert_matches "$(grep -E -- "--- (SKIP: $name/|[A-Z]+: $name )" results | xargs)" "^--- PASS: $name [^ ]+$"
  done
}

setup() {
  enter_test
  need_go
}

@test "franz-go's suite on Kafka" {
  use_kafka
  run_suite 1
}

@test "franz-go's suite on klog" {
  use_klog
  run_suite 1
}

@test "franz-go's suite on three nodes" {
  use_cluster
  run_suite 3
}
