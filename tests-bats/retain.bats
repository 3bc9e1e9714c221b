#!/usr/bin/env bats
# klog-retain, and trim and du of klog-topic.

load support
load topics

# fill TARGET FIRST LAST [OPTION...]: the numbers as records, in one batch. That is also a segment of its own,
# if this creates the topic.
fill() {
  seq "$2" "$3" | klog-append "$1" -c segment.bytes=200 "${@:4}" 2>/dev/null
}

# fill_long_ago DAYS TARGET FIRST LAST [OPTION...]: the same, as if it had been done so many days ago.
fill_long_ago() {
  fill "${@:2}" --timestamp "$1d"
  local segments=("$2"-0/*.log)
  touch -d "$1 days ago" "${segments[-1]}"
}

# three_segments TARGET [OPTION...]: 10 to 19 are 30 days old, 20 to 29 10 days, and 30 to 39 new.
three_segments() {
  fill_long_ago 30 "$1" 10 19 "${@:2}"
  fill_long_ago 10 "$1" 20 29 "${@:2}"
  fill "$1" 30 39 "${@:2}"
}

first_record() {
  klog-read "$1" -n 1
}

snapshot() {
  find "$1" -printf '%p %s %T@\n' | sort
}

make_kafkas() {
  rm -f "$1"/*.topic "$1"/klog.* "$1"/*/klog.* "$1/.lock"
  touch "$1/meta.properties" "$1/.kafka_cleanshutdown"
}

# fill_the_disk DIRECTORY: to the last byte, with a topic t and some ballast. Sets `stored`.
fill_the_disk() {
  mount_small_disk "$1" 16m
  run bash -c "seq -f '%0100.0f' 200000 | klog-append $1/t -c segment.bytes=1M"
  assert_status 1
  stored=$(klog-read "$1/t" | wc -l)
  kafka_python codecs "$1"/t-0/*.log >/dev/null # It takes only whole batches.
  assert_contains "${output//,/}" "$stored records"
  assert_equal "$(klog-read "$1/t" | cksum)" "$(seq -f '%0100.0f' "$stored" | cksum)"
}

@test "without flags each topic's settings apply, in silence" {
  three_segments data/week
  three_segments data/longer -c retention.ms=20d
  three_segments data/small -c retention.ms=-1 -c retention.bytes=200
  run klog-retain data
  assert_status 0
  assert_output ""
  assert_equal "$(first_record data/week) $(first_record data/longer) $(first_record data/small)" "30 20 20"
}

@test "a flag takes the place of the built-in limit" {
  three_segments data/t
  klog-retain data --max-size 1G
  assert_equal "$(first_record data/t)" 10
  run klog-retain data --max-age 20d -v
  assert_matches "$output" "^klog-retain: deleted data/t-0/0{20}.log .*30d old, of 20d allowed$"
  assert_equal "$(first_record data/t)" 20
}

@test "a quiet topic expires, and its offsets go on" {
  fill_long_ago 8 data/t 10 19
  klog-retain data
  echo next | klog-append data/t
  assert_equal "$(klog-read data/t -F '%o %s\n')" "10 next"
}

@test "a dry run changes nothing and prints the plan that a real run carries out" {
  three_segments data/t
  before=$(snapshot data)
  run klog-retain data --dry-run
  assert_matches "${lines[1]}" "^t +0 +0 +10 .* delete +30d old, of 7d allowed$"
  plan=$(klog-retain data --dry-run --json | jq -c 'del(.why)')
  assert_equal "$(snapshot data)" "$before"
  assert_equal "$(jq -r .reason <<<"$plan" | xargs)" "too-old too-old within-limits"
  assert_equal "$(klog-retain data --json | jq -c 'del(.why)')" "$plan"

  before=$(snapshot data)
  klog-retain data
  assert_equal "$(snapshot data)" "$before"
}

@test "in a directory, compact-only and internal topics are skipped; named, they obey flags" {
  three_segments data/table -k key -c cleanup.policy=compact
  three_segments data/both -k key -c cleanup.policy=compact,delete
  three_segments data/__own
  klog-retain data --max-age 1d
  klog-retain data/table
  assert_equal "$(first_record data/table) $(first_record data/both) $(first_record data/__own)" "10 30 10"
  klog-retain data/table --max-age 1d
  assert_equal "$(first_record data/table)" 30
}

@test "Kafka's directory is touched only with a flag, and only if there is something to delete" {
  three_segments data/t
  make_kafkas data
  before=$(snapshot data)
  run klog-retain data
  assert_contains "$output" "has no klog settings"
  klog-retain data --max-age 90d
  assert_equal "$(snapshot data)" "$before"
  klog-retain data --max-age 1d
  assert_equal "$(first_record data/t)" 30
  [[ ! -e data/.kafka_cleanshutdown ]]
}

@test "a budget takes the oldest segments of all topics, and exits 4 when it is out of reach" {
  three_segments data/a
  fill data/b 10 19 --timestamp 20d
  fill data/b 20 29 --timestamp 5d
  fill data/b 30 39
  fill data/table 10 19 -k key -c cleanup.policy=compact
  klog-retain data --total-size "$(cat data/*/*0000{10,20}.log data/table-0/*.log | wc -c)"
  assert_equal "$(first_record data/a) $(first_record data/b)" "20 20"
  run klog-retain data --total-size 1
  assert_status 4
  assert_contains "$output" "in skipped topics"
  assert_equal "$(first_record data/a) $(first_record data/b) $(first_record data/table)" "30 30 10"
}

@test "what a group has not read stays" {
  three_segments data/t
  run klog-retain data --keep-unread billing
  assert_contains "$output" "all records count as unread"
  klog-read data/t -g billing -n 15 >/dev/null
  klog-read data/t -g audit >/dev/null
  assert_equal "$(klog-retain --complete data --keep-unread '' | xargs)" "audit billing"
  klog-retain data --keep-unread audit --keep-unread billing --max-size 0
  assert_equal "$(first_record data/t)" 20
}

@test "a record dated 2099 is named as the blocker, and a size limit still deletes" {
  fill data/t 1 1 --timestamp 2099-01-01T00:00:00Z
  three_segments data/t
  run klog-retain data
  assert_status 0
  assert_contains "$output" "00000000000000000000.log: the record at offset 0 is dated 2099-01-01"
  assert_equal "$(klog-topic du data --json | jq -r .reason)" future
  klog-retain data --max-size 100
  assert_equal "$(first_record data/t)" 30
}

@test "importing old dates warns that retention will delete them" {
  run klog-append data/t --time-field /at <<<'{"at":"2020-05-01T00:00:00Z"}'
  assert_status 0
  assert_contains "$output" "already older than the topic's retention.ms"
}

@test "damage is named, and the other partitions are done" {
  three_segments data/a -c retention.ms=7d
  three_segments data/b
  three_segments data/c
  printf X | dd of=data/a-0/00000000000000000000.log bs=1 seek=70 conv=notrunc status=none
  echo nonsense >data/b.topic
  run klog-retain data
  assert_status 3
  assert_contains "$output" "data/a-0/00000000000000000000.log at byte 0"
  assert_contains "$output" data/b.topic
  [[ -f data/a-0/00000000000000000000.log && -f data/b-0/00000000000000000000.log ]]
  assert_equal "$(first_record data/c)" 30
}

@test "a file is refused" {
  fill data/t 1 1
  run klog-retain data/t-0/00000000000000000000.log --max-size 0
  assert_status 2
}

@test "runs that overlap are silent and delete no more than one" {
  seq 2000 | klog-append data/t --partitions 4 -c segment.bytes=200 --batch-size 150
  cp -r data alone
  klog-retain alone --total-size 4K
  for _ in 1 2 3 4; do
    background klog-retain data --total-size 4K 2>>errors
  done
  for pid in "${background_pids[@]}"; do wait "$pid"; done
  assert_equal "$(<errors)" ""
  assert_equal "$(klog-read data)" "$(klog-read alone)"
}

@test "root's run locks the owner out of nothing" {
  ((EUID == 0)) || skip "needs root"
  unprivileged klog-append data/t -c retention.ms=7d --timestamp 8d <<<old 2>/dev/null
  (umask 077 && klog-retain data && klog-topic trim data/t --before latest)
  assert_equal "$(find data ! -user nobody)" ""
  unprivileged klog-append data/t <<<new
  assert_equal "$(klog-read data/t -F '%o %s\n')" "1 new"
}

@test "at 0 bytes free it makes room, and appends work again" {
  fill_the_disk disk
  run ! cp /dev/zero disk/ballast
  assert_equal "$(klog-read disk/t | wc -l)" "$stored"
  klog-retain disk --max-size 4M
  klog-append disk/t <<<more
  assert_equal "$(klog-read disk/t --tail 1 -F '%o %s\n')" "$stored more"
}

@test "at 0 bytes free it works in Kafka's directory too" {
  fill_the_disk disk
  make_kafkas disk
  run ! cp /dev/zero disk/ballast
  klog-topic trim disk/t --before 50000
  assert_equal "$(tail -n 1 disk/log-start-offset-checkpoint)" "t 0 50000"
  make_kafkas disk
  run ! cp /dev/zero disk/more-ballast
  klog-retain disk --max-size 0
  klog-append disk/t <<<more
  assert_equal "$(klog-read disk/t -F '%o %s\n')" "$stored more"
}

@test "trim deletes exactly the records before an offset" {
  three_segments data/t
  assert_equal "$(klog-topic trim data/t --before 15 --dry-run --json)" \
    '{"topic":"t","partition":0,"old_start":0,"start":15}'
  assert_equal "$(first_record data/t)" 10
  run klog-topic trim data/t --before 15
  assert_output ""
  assert_equal "$(klog-read data/t)" "$(seq 25 39)"
  [[ ! -e data/t-0/00000000000000000000.log ]]
  klog-topic trim data/t --before latest
  assert_equal "$(klog-topic describe data/t --json | jq -c '[.start, .end, .bytes]')" "[30,30,0]"
}

@test "trim beyond the end of any partition deletes nothing" {
  fill data/t 10 19 --partitions 2 -p 0
  run klog-topic trim data/t --before 5
  assert_status 4
  assert_contains "$output" "t-1 ends at offset 0"
  assert_equal "$(first_record data/t)" 10
  run klog-topic trim data --before 5
  assert_status 2
  klog-topic trim data/t -p 0 --before 5
  assert_equal "$(first_record data/t)" 15
}

@test "du tells size, oldest record and why retention spares the rest" {
  three_segments data/t
  fill data/table 1 1 -k key -c cleanup.policy=compact --timestamp @1600000000
  run klog-topic du data --json
  assert_equal "$(jq -c '[.topic, .segments, .reason]' <<<"$output" | xargs)" \
    "[t,3,within-limits] [table,1,compact-only]"
  assert_equal "$(jq .bytes <<<"${lines[0]}")" "$(cat data/t-0/* | wc -c)"
  assert_equal "$(jq .expired <<<"${lines[0]}")" "$(cat data/t-0/*000{00,10}.log | wc -c)"
  assert_equal "$(jq .oldest <<<"${lines[1]}")" 1600000000000
}

@test "du lists stray files, and follows no link to a directory" {
  fill data/t 1 1
  mkdir -p data/lost+found/deep
  echo 12345 >data/lost+found/deep/file
  ln -s .. data/lost+found/deep/loop
  echo 123 >data/t-0/klog.aside.00000000000000000000.70.1
  echo 1 >data/notes.txt
  assert_equal "$(klog-topic du data --json | jq -r 'select(.stray) | "\(.stray) \(.bytes)"')" \
    "$(printf '%s\n' 'data/lost+found 6' 'data/t-0/klog.aside.00000000000000000000.70.1 4' 'data/notes.txt 2')"
}
