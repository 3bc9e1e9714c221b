#!/usr/bin/env bats
# Kafka on the files that klog writes.

load kafka

# write_segments TARGET: 100,000 records, a fifth with each codec and each an hour newer than the one before.
write_segments() {
  local codec hours=5
  for codec in none gzip snappy lz4 zstd; do
    seq 20000 | awk -v codec="$codec" '{ printf "k%d:%s %.17f%.17f\n", $1, codec, rand(), rand() }' |
      klog-append "$1" -K : -H "codec=$codec" -z "$codec" --batch-size 16k --timestamp "${hours}h" \
        -c segment.bytes=1m
    hours=$((hours - 1))
  done
}

@test "DumpLogSegments verifies klog's segments and indexes" {
  write_segments data/t
  local files=(data/t-0/*.{log,index,timeindex})
  ((${#files[@]} >= 9))
  kafka dump-log --deep-iteration --files "$(IFS=, && echo "${files[*]}")" >dumped 2>complaints
  assert_equal "$(<complaints)" ""
  assert_equal "$(grep -c '^| offset: .* headerKeys: \[codec\]' dumped)" 100000
  assert_equal "$(grep -o 'compresscodec: [a-z0-9]*' dumped | uniq | cut -d ' ' -f 2 | xargs)" "none gzip snappy lz4 zstd"
  assert_equal "$(grep -o 'isvalid: .*' dumped | sort -u)" "isvalid: true"
  assert_equal "$(grep '^offset: ' dumped)" \
    "$(klog-dump --json data/t-0/*.index | jq -r '"offset: \(.offset) position: \(.position)"')"

  # The check can fail.
  printf X | dd of=data/t-0/00000000000000000000.index bs=1 seek=2 conv=notrunc status=none
  run kafka dump-log --files data/t-0/00000000000000000000.index
  assert_contains "$output" Mismatches
}

@test "Kafka does not start while klog writes, and afterwards serves what klog wrote or copied in" {
  start_kafka
  kcat -P -b "$KAFKA_ADDRESS" -t appended <<<by-kafka
  kcat -L -b "$KAFKA_ADDRESS" -t moved -X allow.auto.create.topics=true >/dev/null
  wait_until test -f kafka/data/moved-0/partition.metadata
  stop_kafka

  write_segments own/t
  cp own/t-0/*.{log,index,timeindex} kafka/data/moved-0/
  rm kafka/data/.kafka_cleanshutdown

  mkfifo input
  background klog-append kafka/data/appended --print-offsets <>input >receipts
  local writer=$!
  echo by-klog >input
  wait_until has_lines receipts 1
  run kafka start kafka
  assert_status 1
  assert_contains "$output" "Failed to acquire lock on file .lock"
  kill "$writer"
  wait "$writer" || true

  start_kafka
  kcat -P -b "$KAFKA_ADDRESS" -t appended <<<by-kafka-again
  run kcat -C -b "$KAFKA_ADDRESS" -t appended -e -q
  assert_output by-kafka by-klog by-kafka-again
  assert_equal "$(klog-read kafka/data/appended)" "$output"

  kafka_client console-consumer --topic moved --partition 0 --offset earliest --max-messages 100000 --timeout-ms 60000 \
    --property=print.{offset,timestamp,headers,key}=true >served
  assert_same_file served <(klog-read own/t -F 'CreateTime:%T\tOffset:%o\t%h\t%k\t%s\n' | tr '=' :)
  run kcat -Q -b "$KAFKA_ADDRESS" -t "moved:0:$(date -d '150 minutes ago' +%s)000"
  assert_output "moved [0] offset 60000"
}
