#!/usr/bin/env bats
# klog-serve, request by request and under real clients. The scenarios are in wire/scenarios.py.

load support
load topics
load damage
load server
load power

# on_both SCENARIO: over each transport, on a fresh directory.
on_both() {
  for url in KAFKA_URL ZMQ_URL; do
    rm -rf data
    start_server
    wire scenarios "$1" "${!url}"
    stop_server
  done
}

@test "a short request cannot ask for the same settings thousands of times" {
  on_both repeated_resources
}

@test "a newer ApiVersions gets error 35 on an open connection, and an old Produce is refused" {
  on_both versions
}

@test "a fetch that has no records says so with length 0, never with null" {
  on_both empty_records
}

@test "a local append wakes a waiting fetch, and local changes to topics count at once" {
  on_both local_and_remote
}

@test "bad requests cost only their own connection or partition" {
  on_both bad_requests
}

@test "a partition whose lock is held delays nobody else" {
  on_both held_lock
}

@test "a partition whose sync does not end delays nobody else" {
  on_both held_sync
}

@test "a client that does not read delays nobody else, and loses no reply" {
  on_both deaf_reader
}

@test "readers that ask for much and read nothing cost bounded memory, and no time once they have gone" {
  on_both vanishing_readers
}

@test "senders of a byte now and then cannot keep the memory for large requests" {
  start_server
  wire scenarios trickling_senders "$KAFKA_URL"
  wait_until grep -qF 'too slow while others wait for memory' server.log
}

@test "idle connections leave the descriptors that the log needs" {
  background prlimit --nofile=128 klog-serve data --listen kafka://127.0.0.1:0 --ready-file ready 2>server.log
  wait_until test -e ready
  wire scenarios idle_crowd "$(<ready)"
  wait_until grep -qF 'takes no more connections: ulimit -n leaves room for 54 connections' server.log
}

@test "a topic that a local tool deletes leaves no open file and no metric, though nobody asks for it again" {
  start_server data --metrics 127.0.0.1:0
  holds_files() { [[ -n $(find "/proc/$SERVER_PID/fd" -lname '*/data/t-0*') ]]; }
  has_metrics() { curl --silent --noproxy '*' "$(tail -n 1 server.ready)" | grep 'topic="t"' >/dev/null; }
  is_forgotten() { ! holds_files && ! has_metrics; }
  for _ in 1 2; do
    seq 3 | klog-append "$KAFKA_URL/t"
    holds_files
    has_metrics
    klog-topic delete data/t
    wait_until is_forgotten
  done
}

@test "five batches that are sent again are stored once, after a kill and after a clean stop" {
  for signal in KILL TERM TERM; do
    start_server
    wire scenarios five_batches "$KAFKA_URL"
    stop_server "$signal"
    assert_equal "$(ends data/t)" 10
  done
  assert_contains "$(klog-dump data/t-0/klog.producers --json)" '"next_offset"'
  echo junk | tee data/t-0/klog.producers data/t-0/*index data/t-0/leader-epoch-checkpoint
  start_server
  wire scenarios five_batches "$ZMQ_URL"
  assert_equal "$(ends data/t)" 10
}

@test "every printed offset of a new topic that rolls outlasts a power cut, and junk in the caches is rebuilt" {
  mount_ext4_disk disk
  start_server disk/data
  background klog-append "$ZMQ_URL/t" --partitions 2 -c segment.bytes=16K --batch-size 2K --print-offsets \
    <(seq 100000000) >offsets 2>/dev/null
  local writer=$! file
  wait_until has_lines offsets 20000
  freeze "$SERVER_PID"
  cut_power disk
  stop_server KILL
  kill -KILL "$writer"
  restore_power disk
  head -n -1 offsets | nl -w1 | sort >promised # The last line may be a part.
  assert_keeps_promises() {
    klog-read "$KAFKA_URL/t" -F '%s\t%p\t%o\n' | sort >found
    assert_equal "$(comm -23 promised found)" ''
  }
  start_server disk/data
  assert_keeps_promises
  stop_server

  for file in disk/data/t-?/*index disk/data/t-{0,1}/leader-epoch-checkpoint; do seq 1000 1023 >"$file"; done
  run -3 klog-check disk/data
  start_server disk/data
  assert_keeps_promises
  seq 2 | klog-append "$ZMQ_URL/t"
  wait_until klog-check disk/data
  wait_until grep -qF 'rebuilt the indexes of disk/data/t-0' server.log
  assert_contains "$(klog-dump disk/data/t-1/leader-epoch-checkpoint --json)" '"leader_epoch":0,"start_offset":0'
}

@test "a batch without its largest timestamp is stored with it" {
  start_server
  wire scenarios missing_max_timestamp "$KAFKA_URL"
}

@test "damage fails only the fetches that reach it" {
  start_server
  wire scenarios damage "$KAFKA_URL"
  wait_until grep -qF 'at byte 69' server.log
}

@test "long fetches, which leave straight from the files, cross segments and stop before damage" {
  seq 600000 >lines
  klog-append data/t lines --partitions 3 -c segment.bytes=1500000 --batch-size 40K --linger 1h
  start_server
  klog-read data/t | sort >stored
  kcat -b "$BROKER" -C -t t -e -q | sort | cmp - stored

  flip_byte "$(segment data/t-0)" 900000
  run -3 --separate-stderr klog-read data/t-0
  local before=$output
  # Unlike klog-read, kcat trusts the server with the CRCs.
  run --separate-stderr timeout 60 kcat -b "$BROKER" -C -t t -p 0 -e -q
  assert_equal "$(cksum <<<"$output")" "$(cksum <<<"$before")"
  wait_until grep -qF 'CRC does not match' server.log
}

@test "it starts on a full disk, serves reads, and fails a write with offset -1" {
  mount_small_disk data 1m
  echo old | klog-append data/t
  run ! dd if=/dev/zero of=data/filler bs=4k
  start_server
  wire scenarios full_disk "$KAFKA_URL"
}

@test "a fetch of one byte gets past every gap that compaction has left" {
  start_server
  wire scenarios gaps "$KAFKA_URL"
}

@test "kcat, kafka-python and klog-read get past those gaps from every offset" {
  make_gaps
  start_server
  assert_passes_gaps timeout 60 kcat -b "$BROKER" -C -t t -e -q -f '%o\n' -X fetch.message.max.bytes=1 \
    -X fetch.wait.max.ms=10 -o
  assert_passes_gaps kafka_python consume "$BROKER" t
  assert_passes_gaps klog-read "$ZMQ_URL/t" -F '%o\n' -X max.partition.fetch.bytes=1 --from
}

@test "a key lands where librdkafka puts it under either hash, and is found wherever that is" {
  start_server
  { echo :empty && seq -f 'clé-%g:v' 999; } >lines
  for pair in murmur2:murmur2 crc32:consistent; do
    klog-append "$KAFKA_URL/ours" --partitions 15 -K : --partitioner "${pair%:*}" lines
    klog-topic create --if-not-exists "$KAFKA_URL/theirs" --partitions 15
    kcat -b "$BROKER" -P -t theirs -K : -X "partitioner=${pair#*:}" <lines
    diff <(klog-read "$ZMQ_URL/ours" -F '%p %k\n') <(klog-read "$ZMQ_URL/theirs" -F '%p %k\n')
  done
  assert_equal "$(klog-read "$ZMQ_URL/theirs" -k clé-1 -F '%p\n' | sort -u | wc -l)" 2
}

@test "kafka-python reads klog's snappy, and klog-read each framing of it, through the server" {
  start_server
  seq 1000 | klog-append "$KAFKA_URL/t" -z snappy
  kafka_python consume "$BROKER" t 0 | cut -d ' ' -f 2 | cmp - <(seq 1000)
  for framing in raw big little; do
    seq 1000 | kafka_python snappy_batch "$framing" | klog-append "$KAFKA_URL/$framing" --raw
    assert_equal "$(kafka_python codecs "data/$framing-0"/*.log)" snappy
    klog-read "$ZMQ_URL/$framing" | cmp - <(seq 1000)
  done
}

@test "behind a port forwarder, clients go by the advertised address" {
  background wire forwarder port >forwarded
  wait_until has_lines forwarded 1
  start_server data --advertise "kafka://127.0.0.1:$(<forwarded)"
  echo "${BROKER#*:}" >port
  kcat -b "127.0.0.1:$(<forwarded)" -P -t t <<<a
  local before
  before=$(wc -l <forwarded)
  assert_read a "$KAFKA_URL/t"
  has_lines forwarded $((before + 1))
}

@test "it serves beside lost+found, and adds no directory but partitions" {
  mkdir -p data/lost+found
  start_server
  klog-append "$KAFKA_URL/t" <<<a
  assert_read a "$KAFKA_URL" -g g
  assert_equal "$(klog-topic list "$ZMQ_URL" | xargs)" '__consumer_offsets t'
  assert_equal "$(find data -mindepth 1 -maxdepth 1 -type d | grep -Ev -- '-[0-9]+$')" data/lost+found
}

@test "it writes to more partitions than it may open files for, each batch once" {
  ulimit -n 128
  start_server
  wire scenarios many_partitions "$KAFKA_URL"
}

@test "every topic setting survives a restart, and Kafka's names in a config file set the defaults" {
  printf '\xef\xbb\xbfnum.partitions=3\r\nlog.retention.hours=2\r\nnum.io.threads=8\r\n' >server.properties
  for _ in 1 2; do
    start_server data --config server.properties
    wire scenarios all_settings "$KAFKA_URL"
    stop_server
  done
  assert_equal "$(klog-topic describe data/model-2 --json | jq -r '.settings["retention.ms"]')" 7200000
  assert_contains "$(<server.log)" 'ignored num.io.threads'
  echo 'log.retention.hours=1 # one' >server.properties
  assert_refused 2 "server.properties: log.retention.hours: '1 # one' is not" timeout 60 klog-serve data \
    --listen kafka://127.0.0.1:0 --config server.properties
}

@test "kcat produces with each codec, which is stored, and reads what was piped in" {
  start_server
  log_lines 200 >lines
  for codec in gzip snappy lz4 zstd; do
    kcat -b "$BROKER" -P -t "$codec" -z "$codec" <lines
    assert_contains "$(klog-dump "data/$codec-0" --json)" "\"$codec\""
    klog-append "data/$codec" -z "$codec" lines
    kcat -b "$BROKER" -C -t "$codec" -e -q -X fetch.wait.max.ms=10 | assert_same_file - <(cat lines lines)
  done
}

@test "clients are told the advertised address, and topics are created only if that is on" {
  start_server data --advertise kafka://localhost:1 --id 7 -c auto.create.topics.enable=false
  run -0 kcat -b "$BROKER" -L -t t
  assert_contains "$output" 'broker 7 at localhost:1'
  assert_contains "$output" 'Unknown topic'
}

@test "it refuses a directory or a socket that is served, and an address beyond loopback" {
  start_server data --listen "ipc://$PWD/socket"
  wire scenarios versions "ipc://$PWD/socket"
  assert_refused 1 "by process $SERVER_PID" klog-serve data --listen kafka://127.0.0.1:0
  assert_refused 1 "process $SERVER_PID" klog-serve other --listen "ipc://$PWD/socket"
  assert_refused 1 'in use' klog-serve other --listen "$KAFKA_URL"
  assert_refused 2 --insecure klog-serve other --listen kafka://0.0.0.0:0
  assert_refused 2 'not a log directory' klog-serve data/t
}

@test "it tells systemd when it is ready, and takes its ready file away when it stops" {
  background /usr/bin/python3 -c 'import socket; s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
s.bind("notify"); print(s.recv(99).decode())' >told
  wait_until test -S notify
  NOTIFY_SOCKET=$PWD/notify start_server
  wait_until has_lines told 1
  assert_equal "$(<told)" READY=1
  stop_server
  [[ ! -e server.ready ]]
}

@test "--maintain runs retention and compaction" {
  echo old | klog-append data/expiring --timestamp 30d 2>/dev/null
  touch -d '30 days ago' data/expiring-0/*.log
  printf 'k:1\nk:2\n' | klog-append data/compacted --linger 1m -K : -c cleanup.policy=compact -c max.compaction.lag.ms=1
  start_server data --maintain 50ms
  wait_until assert_read '' data/expiring
  wait_until assert_read 2 data/compacted
}
