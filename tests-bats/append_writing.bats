#!/usr/bin/env bats
# Where and when klog-append writes.
# bats file_tags=urls

load support
load topics

# syncs_of_segments ARGUMENT...: how often klog-append syncs a segment of an existing topic.
syncs_of_segments() {
  strace -f -y -o calls -e trace=fsync,fdatasync klog-append "$@"
  grep -c '\.log>' calls || true
}

@test "keys are placed as by Kafka's Java client" {
  { echo && seq -f 'key-é%g' 999; } >keys
  sed 's/$/:v/' keys | klog-append "$(topic)" --partitions 15 -K : --print-offsets >offsets
  kafka_python place 15 <keys >expected
  cut -f 1 offsets | diff - expected
  diff <(klog-read "$(topic)" -F '%p\t%k\n' | sort) <(paste expected keys | sort)
}

@test "--partitioner crc32 places keys as librdkafka does, and klog-read -k finds a key in any partition" {
  klog-append "$(topic)" --partitions 15 -k k --partitioner crc32 <<<by-crc32
  klog-append "$(topic)" -k k <<<by-murmur2
  klog-append "$(topic)" -k other <<<other
  crc32=$(/usr/bin/python3 -c 'import zlib; print(zlib.crc32(b"k") % 15)')
  murmur2=$(kafka_python place 15 <<<k)
  ((crc32 != murmur2))
  assert_equal "$(klog-read "$(topic)" -k k -F '%s %p\n' | sort | xargs)" "by-crc32 $crc32 by-murmur2 $murmur2"
}

@test "records without a key go round robin, also from one run to the next" {
  seq 4 | klog-append "$(topic)" --partitions 3
  klog-append "$(topic)" <<<5
  seq 6 7 | klog-append "$(topic)" -k same --partitioner round-robin
  assert_read '0:1 0:4 0:7 1:2 1:5 2:3 2:6' "$(topic)" -F '%p:%s\n'
}

@test "-p chooses the partition, which must exist" {
  seq 3 | klog-append "$(topic)" --partitions 3 -p 1 -k key
  assert_equal "$(ends "$(topic)")" '0 3 0'
  assert_refused 1 'has no partition 3' klog-append "$(topic)" -p 3 <<<a
  assert_refused 2 'add --partitions 4' klog-append "$(topic new)" -p 3 <<<a
}

@test "a missing topic is created as the flags say, and an existing one is not altered" {
  assert_refused 1 'there is no topic t' klog-append "$(topic)" --no-create <<<a
  assert_nothing_made
  klog-append "$(topic)" --partitions 2 -c retention.ms=1h <<<a
  klog-append "$(topic)" --partitions 5 -c retention.ms=2h <<<b
  klog-append "$(topic)" --no-create <<<c
  assert_equal "$(klog-topic describe "$(topic)" --json | jq -r '.settings."retention.ms"' | xargs)" '3600000 3600000'
}

@test "--print-offsets names each record's place, in input order" {
  klog-append "$(topic)" --partitions 2 -p 1 <<<first
  for sync in exit batch never; do
    seq -f "$sync%g" 500 >lines
    klog-append "$(topic)" --print-offsets "$(durability "$sync")" --batch-size 1K lines |
      paste - lines | sort >promised
    klog-read "$(topic)" -F '%p\t%o\t%s\n' | grep "$sync" | sort | diff - promised
  done
}

@test "--batch-size bounds a batch" {
  seq -f '%090g' 100 | klog-append "$(topic)" --batch-size 1100 --linger 1h
  assert_equal "$(kafka_python codecs data/t-0/*.log | wc -l)" 10
}

@test "a record is written and synced while the input stays open" {
  start_writer "$(topic)"
  echo a >&"$feed"
  wait_until has_lines offsets 1
  assert_read a "$(topic)"
}

@test "--linger holds a batch open for later records" {
  start_writer "$(topic)" --linger 1h
  echo a >&"$feed"
  assert_refused 4 'only 0 of 1' klog-read "$(topic)" -f -n 1 --timeout 200ms
  echo b >&"$feed"
  exec {feed}>&-
  assert_exit "$writer" 0
  assert_equal "$(kafka_python codecs data/t-0/*.log)" none
}

# bats test_tags=paths
@test "--sync says how often segments are synced" {
  klog-append data/t <<<first
  seq 20 >lines
  assert_equal "$(syncs_of_segments data/t lines --batch-size 1 --sync never)" 0
  assert_equal "$(syncs_of_segments data/t lines --batch-size 1 --sync batch)" 20
  # One at the end, and one for each second that it takes.
  local began=$SECONDS syncs
  syncs=$(syncs_of_segments data/t lines --batch-size 1)
  ((syncs >= 1 && syncs <= SECONDS - began + 2))
}

# bats test_tags=paths
@test "an offset is printed only after its sync" {
  klog-append data/t <<<first
  strace -f -y -o calls -e trace=fsync,fdatasync,write klog-append data/t --print-offsets <<<a >offsets
  assert_equal "$(grep -oE '\.log>|offsets>' calls | xargs)" '.log> offsets>'
}

# bats test_tags=paths
@test "--expect-offset appends everything or nothing" {
  assert_refused 4 'does not exist' klog-append data/t --expect-offset 1 <<<a
  seq 2 | klog-append data/t --expect-offset 0
  assert_refused 4 'the next offset of t-0 is 2, not 1 (0 records stored)' klog-append data/t --expect-offset 1 <<<a
  assert_refused 1 '(0 records stored)' klog-append data/t --expect-offset 2 -K : <<<$'k:good\nbad'
  klog-append data/t --expect-offset 2 <<<3
  assert_read '1 2 3' data/t
  assert_refused 2 'choose one with -p' klog-append data/wide --partitions 2 --expect-offset 0 <<<a
}

@test "segments roll by size" {
  seq 5000 | klog-append "$(topic)" -c segment.bytes=4K
  (($(find data/t-0 -name '*.log' | wc -l) > 10))
  assert_equal "$(find data/t-0 -name '*.log' -size +4096c)" ''
  klog-read "$(topic)" | cmp - <(seq 5000)
}

@test "segments roll by the age of their records" {
  for minutes in 100 50 30 0; do
    klog-append "$(topic)" -c segment.ms=1h --timestamp "${minutes}m" <<<"$minutes"
  done
  assert_equal "$(echo data/t-0/*.log)" "$(segment data/t-0 0) $(segment data/t-0 2)"
}

@test "a topic's settings decide the codec, the timestamps and whether a key is needed" {
  seq 1000 | klog-append "$(topic packed)" -c compression.type=lz4 -z gzip
  assert_equal "$(kafka_python codecs data/packed-0/*.log | uniq)" lz4
  klog-append "$(topic stamped)" -c message.timestamp.type=LogAppendTime --timestamp 2001-01-01 <<<a
  assert_read a "$(topic stamped)" --since 1h
  assert_refused 1 message.timestamp.after.max.ms \
    klog-append "$(topic strict)" -c message.timestamp.after.max.ms=1h --timestamp 2100-01-01 <<<a
  assert_refused 1 'which a compacted topic needs' klog-append "$(topic table)" -c cleanup.policy=compact <<<a
}

@test "300 partitions are written, read, merged and followed with 64 open files" {
  seq 3000 >lines
  limited() { prlimit --nofile=64 "$@"; }
  limited klog-append "$(topic)" --partitions 300 "$(durability never)" lines
  limited klog-read "$(topic)" | sort -n | cmp - lines
  limited klog-read "$(topic)" --merge | sort -n | cmp - lines
  background limited klog-read "$(topic)" -f -n 3300 >seen
  wait_until has_lines seen 3000
  seq 3001 3300 | limited klog-append "$(topic)" "$(durability never)"
  assert_exit $! 0
  sort -n seen | cmp - <(seq 3300)
}

@test "wrong usage is refused before anything is made" {
  assert_refused 2 'TARGET is required' klog-append
  assert_refused 2 'did you mean --compression?' klog-append "$(topic)" --compresion lz4
  assert_refused 2 'use none, gzip, snappy, lz4 or zstd' klog-append "$(topic)" -z brotli
  assert_refused 2 'the levels of gzip are 1 to 9' klog-append "$(topic)" -z gzip:10
  assert_refused 2 'on a path, use --sync' klog-append data/t --acks all
  assert_refused 2 'is not a size' klog-append "$(topic)" --batch-size big
  assert_refused 2 'is not a duration' klog-append "$(topic)" --linger 5
  assert_refused 2 'is not NAME=VALUE' klog-append "$(topic)" -H name
  assert_refused 2 'write it like /id' klog-append "$(topic)" --key-field .id
  assert_refused 2 'excludes' klog-append "$(topic)" -k a -K :
  assert_refused 2 'requires --json' klog-append "$(topic)" --keep-partition
  assert_refused 2 'did you mean retention.ms?' klog-append "$(topic)" -c retension.ms=1d
  assert_nothing_made
}
