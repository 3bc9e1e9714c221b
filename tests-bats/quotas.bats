#!/usr/bin/env bats
# Quotas on produced and fetched bytes, and klog-cluster quota.

load support
load server
load topics
load security

# quotas_of TARGET [OPTION...]
quotas_of() {
  klog-cluster quota list "$@" --json | jq -r '"\(.user)/\(.client_id):\(.produce):\(.fetch)"' | paste -sd ' '
}

# throttled produce|fetch: how many requests, by the metrics.
throttled() {
  curl --silent --noproxy '*' "$(grep -o 'http://.*/metrics' "$BATS_TEST_TMPDIR/server.ready")" |
    awk -v name="klog_throttled_requests_total{quota=\"$1\"}" '$1 == name { print $2 }'
}

# record BYTES
record() {
  head -c "$1" /dev/zero | tr '\0' x
}

@test "klog-cluster quota sets, lists and removes quotas on a directory and on URLs" {
  start_server
  for target in data "$KAFKA_URL" "$ZMQ_URL"; do
    klog-cluster quota set "$target" --user ann --produce 1M --fetch 2M/s
    klog-cluster quota set "$target" --user ann --client-id '*' --fetch 100
    klog-cluster quota set "$target" --client-id shop --produce 5
    assert_equal "$(quotas_of "$KAFKA_URL")" 'null/shop:5:null ann/null:1048576:2097152 ann/*:null:100'
    assert_equal "$(quotas_of "$target" --client-id '*')" 'ann/*:null:100'
    assert_matches "$(klog-cluster quota list "$target" --user ann)" 'ann +- +1(\.0)? MiB/s +2(\.0)? MiB/s'

    klog-cluster quota remove "$target" --user ann --produce
    assert_equal "$(quotas_of data --user ann)" 'ann/null:null:2097152 ann/*:null:100'
    assert_refused 1 'no such quota' klog-cluster quota remove "$target" --client-id shop --fetch
    klog-cluster quota remove "$target" --user ann
    klog-cluster quota remove "$target" --user ann --client-id '*'
    klog-cluster quota remove "$target" --client-id shop
    assert_equal "$(quotas_of "$target")" ''
  done
  assert_equal "$(stat -c %a data/klog.quotas)" 600
  assert_refused 2 'give --user, --client-id or both' klog-cluster quota set data --produce 1M
  assert_refused 2 'give --produce, --fetch or both' klog-cluster quota set data --user ann
  assert_refused 2 'above 0' klog-cluster quota set data --user ann --fetch 0
  assert_refused 2 'cannot be empty' klog-cluster quota set data --user '' --fetch 1
}

@test "a producer that ignores its quota is not read until its pause is over" {
  klog-topic create data/t
  klog-cluster quota set data --client-id '*' --produce 100000
  for url in KAFKA_URL ZMQ_URL; do
    start_server data --metrics 127.0.0.1:0
    wire quotas produces "${!url}"
    assert_equal "$(throttled produce) $(throttled fetch)" '1 0'
    stop_server
  done
}

@test "a consumer over its quota gets nothing on a new connection, and a higher quota frees it at once" {
  for _ in 1 2; do record 10000 | klog-append data/t; done
  start_server
  klog-cluster quota set "$KAFKA_URL" --user '*' --fetch 10
  wire quotas fetches "$KAFKA_URL"
  klog-cluster quota set data --user ANONYMOUS --fetch 1M
  assert_equal "$(klog-read "$KAFKA_URL/t" | wc -c)" 20002
}

@test "throttled clients hold no memory that another client needs" {
  for url in KAFKA_URL ZMQ_URL; do
    klog-topic create "$url/t"
    klog-cluster quota set "$url" --client-id '*' --produce 10
    klog-cluster quota set "$url" --client-id free --produce 1G
    start_server "$url" -c queued.max.request.bytes=64K
    wire quotas crowd "${!url}"
    stop_server
  done
}

@test "a user's quota slows its tools and its copies over TLS and CURVE, and they lose nothing" {
  configure_security
  add_user data admin
  klog-topic create data/t
  klog-cluster quota set data --user admin --produce 50000 --fetch 50000
  for url in KAFKA_URL ZMQ_URL; do
    start_server data --config server.conf --metrics 127.0.0.1:0
    # Each such record is more than the quota's burst.
    record 520000 | klog-append "${!url}/t" --config admin.conf
    (($(throttled produce) > 0))
    klog-replicate "${!url}" "copy-$url" --once --config admin.conf
    (($(throttled fetch) > 0))
    assert_equal "$(klog-read "copy-$url/t" | cksum)" "$(klog-read data/t | cksum)"
    stop_server
    klog-topic trim data/t --before latest
  done
}

@test "a file of quotas that cannot be read stops a server's start, and a running server keeps the old quotas" {
  for _ in 1 2; do record 10000 | klog-append data/t; done
  klog-cluster quota set data --user '*' --fetch 10
  start_server
  echo junk >>data/klog.quotas
  assert_refused 1 'klog.quotas: line 3' klog-cluster quota list data
  wire quotas fetches "$KAFKA_URL"
  wait_until grep -q 'the former quotas still hold' "$BATS_TEST_TMPDIR/server.log"
  stop_server
  assert_refused 1 'klog.quotas: line 3' klog-serve data --listen kafka://127.0.0.1:0
}
