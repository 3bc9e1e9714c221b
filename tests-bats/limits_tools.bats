#!/usr/bin/env bats
# The tools' stated limits, at their value and one past it.

load support
load topics
load server
load limits

@test "a batch has 1,048,588 bytes by default" {
  batch_of() { letters $(($1 - 72)) | klog-append data/t; }
  tool_takes 1048588 1 'over the limit of 1048588' batch_of
  assert_equal "$(wc -c <"$(segment data/t-0)")" 1048588
}

# bats test_tags=heavy
@test "a batch has at most 128 MiB, as stored and as inflated" {
  for codec in none zstd; do
    batch_of() { letters $(($1 - 74)) | klog-append "data/$codec" -z "$codec" -c max.message.bytes=1G; }
    tool_takes $((128 << 20)) 1 "over klog's limit of 128.0 MiB" batch_of
    assert_read $(((128 << 20) - 74)) "data/$codec" -F %S
  done
  klog-check data
}

@test "a segment may be set to just under 2 GiB" {
  segment_of() { klog-topic create "data/t$1x" -c "segment.bytes=$1"; }
  tool_takes 2147483647 2 segment.bytes segment_of
}

# bats test_tags=heavy
@test "a segment rolls before 2 GiB" {
  klog-append data/t -c segment.bytes=2147483647 --sync never < <(yes "$(letters 99999)" | head -n 21600)
  local sizes
  mapfile -t sizes < <(stat -c %s data/t-0/*.log)
  ((${#sizes[@]} == 2 && sizes[0] < 1 << 31 && sizes[0] > (1 << 31) - (2 << 20)))
  assert_equal "$(klog-read data/t --from 21400 -F '%o\n')" "$(seq 21400 21599)"
  klog-check data
}

# bats test_tags=heavy
@test "a topic has 100,000 partitions" {
  topic_of() { klog-topic create "data/t$1x" --partitions "$1"; }
  tool_takes 100000 2 '1 to 100000 partitions' topic_of
  klog-append data/t100000x -p 99999 <<<last
  assert_read last data
  start_server
  assert_read last "$ZMQ_URL/t100000x" -p 99999
}

@test "a topic's name has 249 characters" {
  topic_name() { klog-append "data/$(letters "$1")" <<<a; }
  tool_takes 249 2 249 topic_name
}

@test "a writer takes 6 files for a partition and a reader 2, and they keep 32 for all else" {
  open_logs() { find "/proc/$1/fd" -lname '*.log' | wc -l; }
  writer_keeps() {
    mkfifo "input$1"
    background prlimit --nofile=92 klog-append "data/w$1x" --partitions "$1" --batch-size 1 --print-offsets "input$1" >offsets
    local writer=$!
    exec {feed}>"input$1"
    seq 100 >&"$feed"
    wait_until has_lines offsets 100
    assert_equal "$(cut -f 1 offsets | sort -u | wc -l) $(open_logs "$writer")" "$1 $2"
    exec {feed}>&-
    assert_exit "$writer" 0
    assert_equal "$(klog-read "data/w$1x" | sort -n)" "$(seq 100)"
  }
  writer_keeps 10 10
  writer_keeps 11 10
  reader_keeps() {
    seq 100 | klog-append "data/r$1x" --partitions "$1" --batch-size 1
    background prlimit --nofile=92 klog-read "data/r$1x" -f >"seen$1"
    wait_until has_lines "seen$1" 100
    has_open() { [[ $(open_logs $!) == "$1" ]]; }
    wait_until has_open "$2"
    assert_equal "$(prlimit --nofile=92 klog-read "data/r$1x" --merge | sort -n)" "$(seq 100)"
  }
  reader_keeps 30 30
  reader_keeps 31 0
}

@test "gzip has the levels 1 to 9, lz4 1 to 17 and zstd -131,072 to 22" {
  level() { klog-append "data/$codec" -z "$codec:$1" <<<"$(letters 1000)"; }
  for range in 'gzip 1 9' 'lz4 1 17' 'zstd -131072 22'; do
    read -r codec lowest highest <<<"$range"
    tool_takes "$highest" 2 "are $lowest to $highest" level
    level "$lowest"
    assert_refused 2 "are $lowest to $highest" level $((lowest - 1))
    assert_read "$(letters 1000) $(letters 1000)" "data/$codec"
  done
}

@test "compaction has at least 64K of memory" {
  printf 'k:%s\n' old new | klog-append data/t -K : -c cleanup.policy=compact
  assert_refused 2 'less than 64' klog-compact data/t --roll --memory 65535
  assert_read 'old new' data/t
  klog-compact data/t --roll --memory 65536
  assert_read new data/t
}

@test "epoch seconds have 10 digits, and more are milliseconds" {
  for time in 9999999999 10000000000; do klog-append data/t --timestamp "@$time" <<<a; done
  assert_equal "$(klog-dump data/t --json | jq 'select(.type == "batch").max_timestamp' | xargs)" \
    '9999999999000 10000000000'
}

@test "a segment rolls when its offset index has segment.index.bytes" {
  # Each batch but the first gets an entry of 8 bytes.
  add() { seq "$1" | klog-append data/t --batch-size 1 --timestamp "@$now"; }
  local now=$EPOCHSECONDS
  klog-topic create data/t -c segment.index.bytes=80 -c index.interval.bytes=1
  add 11
  assert_equal "$(echo data/t-0/*.log)" "$(segment data/t-0)"
  add 1
  assert_equal "$(echo data/t-0/*.log)" "$(segment data/t-0) $(segment data/t-0 11)"
  assert_equal "$(stat -c %s data/t-0/*00.index)" 80
}

@test "a segment rolls when its time index has room for just the closing entry" {
  # Each batch but the first gets an entry of 12 bytes.
  add() { seq -f '{"at":%.0f}' $((now + $1)) $((now + $2)) | klog-append data/t --batch-size 1 --time-field /at; }
  local now=$EPOCHSECONDS
  klog-topic create data/t -c segment.index.bytes=120 -c index.interval.bytes=1
  add 1 10
  assert_equal "$(echo data/t-0/*.log)" "$(segment data/t-0)"
  add 11 11
  assert_equal "$(echo data/t-0/*.log)" "$(segment data/t-0) $(segment data/t-0 10)"
  assert_equal "$(stat -c %s data/t-0/*00.timeindex)" 108
}

@test "a batch has 256K by default, and less with more than 16 partitions" {
  # batches PARTITIONS BYTES: how many it takes for two records that make one batch of this size.
  batches() {
    printf '%s\n' "$(letters 100000)" "$(letters $(($2 - 100085)))" >lines
    klog-append "data/t$1x$2" --partitions "$1" -k k --timestamp now --linger 1h lines
    klog-dump "data/t$1x$2" --json | jq -s 'map(select(.type == "batch")) | length'
  }
  assert_equal "$(batches 15 262144) $(batches 15 262145)" '1 2'
  assert_equal "$(batches 16 262144) $(batches 16 262145)" '1 2'
  local share=$(((4 << 20) / 17))
  assert_equal "$(batches 17 "$share") $(batches 17 $((share + 1)))" '1 2'
}

@test "a writer has five batches of a partition under way, once the first is acknowledged" {
  run wire withheld_replies
  assert_status 0
  assert_output 1 5 5
}

@test "--latest needs temporary files beyond about 40,000 keys" {
  # A key counts with its length, and these are as long as a UUID.
  seq -f '%036.0f:v' 42000 | klog-append data/t -K :
  TMPDIR=missing klog-read data/t --latest --to 38000 -K : >latest
  assert_same_file latest <(seq -f '%036.0f:v' 38000)
  TMPDIR=missing assert_refused 1 'set TMPDIR' klog-read data/t --latest
  TMPDIR=. klog-read data/t --latest -K : >latest
  assert_same_file latest <(seq -f '%036.0f:v' 42000)
}

@test "a shipped file is known by its first 512 bytes and the last 4 KiB shipped" {
  # after_altering N: the records stored once the Nth of 10,000 shipped bytes has changed and a line is added.
  after_altering() {
    seq -f %099.0f 100 >"lines$1"
    klog-append "data/t$1x" --source s "lines$1"
    printf x | dd of="lines$1" bs=1 seek=$(($1 - 1)) conv=notrunc status=none
    echo more >>"lines$1"
    klog-append "data/t$1x" --source s "lines$1" 2>"warnings$1" || (($? == 4))
    echo "$(ends "data/t$1x") records, $(grep -c 'may have been missed' "warnings$1") warned"
  }
  for inside in 512 $((10000 - 4095)); do assert_equal "$(after_altering "$inside")" '201 records, 1 warned'; done
  for outside in 513 $((10000 - 4096)); do assert_equal "$(after_altering "$outside")" '101 records, 0 warned'; done
}

@test "a file is shipped in rounds of about 8 MiB" {
  # rounds KIB COUNT: each saves the checkpoint by one rename. So does the first look at a file, hence the empty run.
  rounds() {
    : >"lines$1"
    klog-append "data/t$1x" --source s "lines$1"
    seq -f %01023.0f "$1" >"lines$1"
    strace -f -o renames -e trace=/^rename klog-append "data/t$1x" --source s "lines$1"
    assert_same_file <(klog-read "data/t$1x") "lines$1"
    assert_equal "$(grep -c 'klog\.source\.s"' renames)" "$2"
  }
  rounds $((8192 - 256)) 1
  rounds $((8192 + 256)) 2
}

@test "a source's name has 4,096 bytes" {
  echo a >lines
  source_name() { klog-append data/t --source "$(letters "$1")" lines; }
  tool_takes 4096 2 name source_name
}

@test "a file's name spells out 200 characters of a source's" {
  echo a >lines
  for count in 200 201; do klog-append data/t --source "$(letters "$count")" lines; done
  [[ -f data/t-0/klog.source.$(letters 200) ]]
  assert_matches "$(ls data/t-0)" 'klog\.source\.x{200}~[0-9a-f]+'
}

@test "a group's name has 32,767 bytes, on a path and on a URL" {
  klog-append data/t <<<a
  start_server
  for place in data:x "$KAFKA_URL:y"; do
    group_name() { klog-read "${place%:*}/t" -g "$(letters "$1" "${place##*:}")"; }
    tool_takes 32767 2 "group's name" group_name
    assert_equal "$(group_name 32767)" ''
  done
}

@test "a worker's command gets a key of 64 KiB in a variable" {
  for bytes in 65536 65537; do klog-append data/t -k "$(letters "$bytes")" <<<a; done
  # shellcheck disable=SC2016
  assert_equal "$(klog-group run data/t g -- sh -c 'echo "${#KLOG_KEY}"' | xargs)" '65536 0'
}

# bats test_tags=heavy
@test "a worker's command prints 256 MiB" {
  klog-append data/t <<<a
  printing() { klog-group run data/t "g$1" --output data/out -- sh -c "yes $(letters 1023) | head -c $1"; }
  tool_takes $((256 << 20)) 1 256 printing
  assert_equal "$(ends data/out)" $(((256 << 10) + 1)) # With the marker.
}

# bats test_tags=heavy
@test "a worker's pause doubles up to 5 minutes" {
  klog-append data/t <<<a
  for seconds in 149 151; do
    background klog-group run data/t "g$seconds" --retries 2 --backoff "${seconds}s" -- false 2>"$seconds.log"
  done
  KLOG_TEST_DEADLINE_SECONDS=300 wait_until has_lines 151.log 2
  assert_equal "$(grep -ohP 'trying again in \K.*' 149.log 151.log | xargs)" '2m29s 4m58s 2m31s 5m'
}
