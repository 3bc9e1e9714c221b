#!/usr/bin/env bats
# klog's tools as clients of a real broker.

load kafka

has_two_owners() {
  [[ $(klog-group describe "$1" shared --json 2>/dev/null | jq -r '.member // empty' | sort -u | wc -l) == 2 ]]
}

has_printed() {
  (($(cat by-java by-klog | wc -l) >= $1))
}

@test "klog writes to Kafka, reads from it, and shares a group with a Java consumer" {
  start_kafka
  local url=kafka://$KAFKA_ADDRESS/orders
  klog-topic create "$url" --partitions 4 -c retention.ms=1h
  background klog-read "$url" -g shared -f >by-klog
  local member=$!
  background kafka_client console-consumer --topic orders --group shared --from-beginning >by-java
  wait_until has_two_owners "$url"

  seq 20000 | klog-append "$url" -z zstd --batch-size 2K
  wait_until has_printed 20000
  assert_equal "$(wc -l <by-java) $(wc -l <by-klog)" '10000 10000'
  kill "$member"
  seq 20001 20008 | klog-append "$url"
  wait_until has_printed 20008
  sort -n by-java by-klog | cmp - <(seq 20008)

  klog-topic trim "$url" --before 5000
  assert_equal "$(klog-read "$url" --since 1h | sort -n)" "$(seq 20001 20008)"
  assert_equal "$(klog-topic describe "$url" --json | jq -sc '.[0] | [.start, .end, .settings."retention.ms"]')" \
    '[5000,5002,"3600000"]'
}
