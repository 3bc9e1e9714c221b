#!/usr/bin/env bats
# klog-read prints what was asked for and no more, and says so if it has only a part of it.
# bats file_tags=urls

load support
load topics

# assert_partial PRINTED PART ARGUMENT...: klog-read prints these words, says PART, and exits 4.
assert_partial() {
  run --separate-stderr klog-read "${@:3}"
  assert_status 4 && assert_equal "${output//$'\n'/ }" "$1" && assert_contains "$stderr" "$2"
}

# raw_offsets ARGUMENT...: those of the records in what --raw prints.
raw_offsets() {
  klog-read "$@" --raw >printed.log && klog-read printed.log -F '%o\n' | xargs
}

# make_tiered: a broker's partition t-0 that begins at offset 0, and has only 2 and 3 on this disk.
make_tiered() {
  local second
  for second in 0 1 2 3; do echo "{\"timestamp\":400000000${second}000,\"value\":\"$second\"}"; done |
    klog-append data/t --json -c segment.bytes=100 --batch-size 1
  rm data/t.topic data/t-0/klog.* data/t-0/0000000000000000000[01].*
  echo node.id=1 >data/meta.properties
  printf '0\n1\nt 0 0\n' >data/log-start-offset-checkpoint
  printf '0\n1\n0 0\n' >data/t-0/leader-epoch-checkpoint
}

# bats test_tags=paths
@test "a node's directory gives the partitions that it holds, names the others, and exits 4" {
  seq 4 | klog-append data/t --partitions 4
  seq 5 6 | klog-append data/whole
  printf 'version=1\ncluster.id=c\nbroker.id=1\n' >data/klog.node
  rm -r data/t-{1,3}
  assert_partial '1 3' 'does not hold t-1, t-3' data/t
  assert_partial '1 3 5 6' 'does not hold t-1, t-3' data
  assert_partial '' 'does not hold t-1;' data/t-1
  assert_read 3 data/t-2
  assert_read 3 data/t -p 2
  assert_read '5 6' data --topics whole
}

# bats test_tags=paths
@test "so does a Kafka broker's directory" {
  seq 3 | klog-append data/t --partitions 3
  echo node.id=1 >data/meta.properties
  rm -r data/t.topic data/t-1
  assert_partial '1 3' 'does not hold t-1;' data/t
  assert_read 3 data/t-2
  klog-check data
}

# bats test_tags=paths
@test "records in tiered storage are named, with status 4 if they were wanted" {
  make_tiered
  assert_partial '2 3' 'offsets 0 to 1, which Kafka has moved to tiered storage' data/t
  assert_partial '2 3' 'offset 1, which' data --from 1
  assert_partial '2 3' tiered data/t --since @4000000001
  assert_partial '2 3' tiered data/t --tail 3
  local flags
  for flags in '--from 3' '--tail 1' '--since @4000000003'; do
    # shellcheck disable=SC2086
    run -0 klog-read data/t $flags
    assert_output 3
  done
  assert_read '2 3' data/t-0
}

# bats test_tags=paths
@test "a checkpoint that is older than Kafka's last retention is no sign of tiered storage" {
  make_tiered
  printf '0\n1\n0 2\n' >data/t-0/leader-epoch-checkpoint
  run -0 klog-read data/t
  assert_output 2 3
}

@test "a read that an open transaction ends early says so" {
  mkdir -p data/t-0
  kafka_python transactions >"$(segment data/t-0)"
  printf '0\n1\n0 0\n' >data/t-0/leader-epoch-checkpoint
  local flags
  for flags in '' '--to 5' '--from 4' '-g g' '-g g'; do
    # shellcheck disable=SC2086
    run -0 --separate-stderr klog-read "$(topic)" $flags
    assert_contains "$stderr" 't-0: stopped at offset 4, where a transaction is still open'
  done
  for flags in '--to 4' '-n 1' '--isolation uncommitted'; do
    # shellcheck disable=SC2086
    run -0 --separate-stderr klog-read "$(topic)" $flags
    assert_equal "$stderr" ''
  done
}

@test "a range that ends before it begins is wrong usage" {
  seq 10 | klog-append "$(topic)"
  assert_refused 2 '--from 7 lies after --to 3' klog-read "$(topic)" --to 3 --from 7
  assert_refused 2 'lies after --until' klog-read "$(topic)" --since 1h --until 2h
  assert_read '' "$(topic)" --since 2h --until 1h
}

@test "--raw cuts batches to the range, the count and the log's start" {
  seq 0 19 | klog-append "$(topic)" -z zstd --linger 1h
  assert_equal "$(raw_offsets "$(topic)" --from 5 --to 8)" '5 6 7'
  assert_equal "$(raw_offsets "$(topic)" --tail 2)" '18 19'
  assert_equal "$(raw_offsets "$(topic)" -g g -n 2)" '0 1'
  assert_equal "$(raw_offsets "$(topic)" -g g --to 4)" '2 3'
  assert_equal "$(raw_offsets "$(topic)" -g g -n 1)" 4
  klog-topic trim "$(topic)" --before 17
  klog-read "$(topic)" --raw | klog-append "$(topic rest)" --raw
  assert_read '17 18 19' "$(topic rest)"
}

@test "--raw leaves out the records before --since, wherever they lie" {
  printf '{"timestamp":400000000%d000,"value":"v"}\n' 1 5 2 6 | klog-append "$(topic)" --json --linger 1h
  assert_equal "$(raw_offsets "$(topic)" --since @4000000005)" '1 3'
}

# bats test_tags=paths
@test "--raw cuts batches of every format and codec" {
  /usr/bin/python3 "$BATS_TEST_DIRNAME/build_batches.py" data
  local expected
  for expected in *.expected; do
    klog-read "data/${expected%.expected}" --from 1 --to 10 --raw >printed.log
    assert_same_file <(klog-read printed.log -F '%o %T %k %s\n') <(awk '$1 >= 1 && $1 < 10' "$expected")
  done
}

@test "a whole directory leaves out the __ topics, unless --topics asks for them" {
  seq 2 | klog-append data/t
  klog-append data/__own <<<inner
  klog-read "$(topic)" -g g >/dev/null
  assert_read '1 2' "$PLACE"
  assert_read inner "$PLACE" --topics __own
  assert_read inner "$PLACE" --topics '__.*' -g h
  assert_read inner "$(topic __own)"
  assert_equal "$(klog-read "$PLACE" --topics '__c.*' -F '%t\n' | sort -u)" __consumer_offsets
}

# bats test_tags=paths
@test "a name that is both a topic and a partition means the topic, and with a slash the partition" {
  klog-topic create data/a --partitions 2
  klog-topic create data/a-1
  klog-append data/a-1 <<<topic
  klog-append data/a-1/ <<<partition
  assert_read 'a:1:partition a-1:0:topic' data -F '%t:%p:%s\n'
  assert_read topic data/a-1
  assert_read partition data/a-1/
  rm data/*.topic
  assert_read topic data/a-1
  assert_read partition data/a-1/
}
