#!/usr/bin/env bats
# What earlier releases have written must go on working. releases/write-directory says what the archive holds.
#
# Nothing here may depend on the age of its records, nor on its inodes and times, which unpacking changes.

load support
load server
load security

setup() {
  enter_test
  tar --extract --no-same-owner --file "$BATS_TEST_DIRNAME/releases/0.1.0.tar.gz"
}

# assert_holds_all PLACE [OPTION...]
assert_holds_all() {
  local codec
  assert_equal "$(klog-read "$1/codecs" -F '%T %h %k:%s\n' "${@:2}")" "$(for codec in none gzip snappy lz4 zstd; do
    seq --format "1769860800000 codec=$codec $codec:record %g, with words enough to compress" 20
  done)"
  assert_equal "$(klog-read "$1/orders" "${@:2}" | xargs)" "$(echo 0-{0..9} 1-{2..9})"
  assert_equal "$(klog-read "$1/users" -F '%o:%k=%s\n' --null NULL "${@:2}" | xargs)" '2:c=1 3:a=2 4:b=NULL 5:c=2'
  assert_equal "$(klog-read "$1/shipped" "${@:2}")" "$(seq --format 'line %g' 3)"
  assert_same_file <(klog-read "$1/idempotent" "${@:2}") <(printf '%0600000d\n' 1 2)
  assert_equal "$(klog-group export "$1" billing "${@:2}")" $'orders,0,10\norders,1,5'
}

@test "0.1.0: every record is read, and every file is sound" {
  for directory in data follower; do
    assert_holds_all "$directory"
    run -0 klog-check "$directory"
    assert_output
    klog-dump "$directory" --records >/dev/null
  done
  assert_equal "$(klog-dump data/codecs --json | jq -r '.codec // empty' | xargs)" 'none gzip snappy lz4 zstd'
  assert_equal "$(klog-read data/orders-0 --from 7 -n 1)" 0-7
  assert_equal "$(klog-dump data/idempotent-0/klog.producers --json | jq '.base_sequence // empty' | xargs)" '0 1'
}

@test "0.1.0: writers, the group, the shipper and maintenance go on where they were" {
  assert_equal "$(klog-append data/orders -p 1 --print-offsets <<<1-10)" $'1\t10'
  assert_equal "$(klog-read data/orders -g billing | xargs)" "$(echo 1-{5..10})"
  assert_equal "$(klog-read data/orders -g billing)" ''

  echo 'line 4' >>app.log
  klog-append data/shipped --source app app.log
  assert_same_file <(klog-read data/shipped) app.log

  klog-retain data
  assert_equal "$(klog-read data/codecs | wc -l)" 100
  klog-compact data/users --roll --force
  assert_equal "$(klog-read data/users -K = | grep -vx b= | xargs)" 'a=2 c=2'
  klog-check data
}

@test "0.1.0: the follower refuses writers, catches up, and can be promoted" {
  run -1 klog-append follower/orders <<<refused
  klog-append data/orders -p 0 <<<0-10
  run -0 klog-replicate data follower --once --groups
  assert_output
  klog-cluster promote follower
  klog-append follower/orders -p 0 <<<0-11
  assert_equal "$(klog-read follower/orders-0 | xargs)" "$(echo 0-{0..11})"
  klog-check follower
}

@test "0.1.0: a server serves it" {
  klog-cluster acl remove data --user reader
  start_server
  assert_holds_all "$ZMQ_URL"
  assert_holds_all "$KAFKA_URL"
  assert_equal "$(klog-append "$KAFKA_URL/idempotent" --print-offsets <<<more)" $'0\t2'
  assert_equal "$(klog-read "$KAFKA_URL/orders" -g billing | xargs)" "$(echo 1-{5..9})"
}

@test "0.1.0: its user logs in by password and by key, and is held to its rules" {
  configure_security
  start_server data --config server.conf
  printf '%s\n' security.protocol=SASL_SSL ssl.ca.location=ca.pem sasl.username=reader sasl.password=reader-secret \
    curve.key.location=reader.key curve.server.key.location=server.pub >reader.conf
  for url in "$KAFKA_URL" "$ZMQ_URL"; do
    assert_equal "$(klog-read "$url/orders" -p 0 -n 1 --config reader.conf)" 0-0
    assert_equal "$(klog-topic list "$url" --config reader.conf)" orders
  done
}
