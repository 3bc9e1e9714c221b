#!/usr/bin/env bats
# Groups on a real broker, where other clients have left pending or odd commits.

load kafka
load shared_peer

@test "offsets that an open transaction holds block nobody who only looks" {
  local url=kafka://$KAFKA_ADDRESS patience=(--retry-for 5s)
  peer create input 1
  send input plain in 10
  peer store input pipeline 3
  send input txn-pipeline out 1
  peer pend input txn-pipeline pipeline 8

  assert_contains "$(klog-group list "$url" "${patience[@]}")" pipeline
  assert_equal "$(klog-group describe "$url" pipeline --json "${patience[@]}" | jq .committed)" 3
  assert_equal "$(klog-group export "$url" pipeline "${patience[@]}")" input,0,3
  assert_equal "$(klog-read "$url/input" -g pipeline --no-commit "${patience[@]}" | wc -l)" 7
  timeout 60 klog-replicate "$url" backup --once --groups
  assert_equal "$(klog-group export backup pipeline)" input,0,3

  # A member must not begin at an offset that the transaction is about to move.
  run -1 --separate-stderr klog-read "$url/input" -g pipeline --retry-for 1s
  assert_output ""
  peer commit input txn-pipeline
  assert_equal "$(klog-read "$url/input" -g pipeline -F '%o\n' | xargs)" "8 9 10"
}

@test "Kafka stores a commit outside the log, and klog then reads from the start" {
  local url=kafka://$KAFKA_ADDRESS offset
  peer create odd 1
  send odd plain in 4
  peer store odd rewound 4
  for offset in -2 500; do
    assert_equal "$(/usr/bin/python3 -B "$KLOG_ROOT/tests-bats/group_client.py" "$KAFKA_ADDRESS" store rewound odd "$offset")" "$offset"
    assert_equal "$(klog-group describe "$url" rewound --json | jq -c '[.committed, .lag]')" "[$offset,4]"
    assert_equal "$(klog-read "$url/odd" -g rewound --reset latest | wc -l)" 4
  done
}

@test "a topic that is made again on Kafka inherits no commit from a running member" {
  local url=kafka://$KAFKA_ADDRESS/again
  seq 3 | klog-append "$url"
  background klog-group run "$url" worker --batch 3 -- sh -c 'touch started; until [ -e go ]; do sleep 0.01; done'
  local worker=$!
  wait_until test -e started
  klog-topic delete "$url"
  wait_until klog-topic create "$url"
  seq 11 15 | klog-append "$url"
  touch go
  wait "$worker" || true
  assert_equal "$(klog-read "$url" -g worker)" "$(seq 11 15)"
}
