#!/usr/bin/env bats
# A promoted copy repeats and misses nothing: it has the positions of shippers, and the commits of groups.

load support
load server
load copies

ship() {
  klog-append "$1/web" --source web "${@:2}" app.log
}

# holds_each_line_once DIRECTORY
holds_each_line_once() {
  assert_equal "$(klog-read "$1/web" | sort | cksum)" "$(sort app.log | cksum)"
}

ships_on() {
  seq 100 >app.log
  ship data --partitions 3
  klog-replicate "$SOURCE" backup --once
  seq 101 200 >>app.log
  ship data
  klog-replicate "$SOURCE" backup --once
  klog-replicate backup third --once
  seq 201 300 >>app.log
  ship data
  local copy
  for copy in backup third; do
    run -1 ship "$copy"
    klog-cluster promote "$copy"
    ship "$copy"
    holds_each_line_once "$copy"
    klog-check "$copy"
  done
}

@test "shipping goes on in a promoted copy where its records end" {
  each_source ships_on
}

follows_a_new_shipper() {
  klog-topic create data/web
  background klog-replicate "$SOURCE" copy -X metadata.max.age.ms=1h
  local copier=$!
  wait_until test -d copy/web-0
  seq 50 >app.log
  ship data
  wait_until test -e copy/web-0/klog.source.web
  seq 51 99 >>app.log
  ship data
  wait_until same_batches data/web copy/web
  kill -KILL "$copier"
  wait "$copier" || true
  echo 100 >>app.log
  klog-cluster promote copy
  ship copy
  assert_equal "$(klog-read copy/web)" "$(seq 100)"
}

@test "a running copy that is killed with more lines than its checkpoint counts repeats none" {
  each_source follows_a_new_shipper
}

# cut_copy_short: kills a copy of data in the middle of its work, and promotes it.
cut_copy_short() {
  background klog-replicate data copy --once --throttle 100K
  wait_until has_bytes copy 30k
  kill -KILL "$!"
  wait "$!" || true
  klog-cluster promote copy
  (($(klog-read copy/web | wc -l) < $(wc -l <app.log)))
}

@test "a first copy that was cut short gets exactly the lines that it lacks, although many are equal" {
  seq 200000 | awk '{ print $1 % 3 ? "line " $1 : "again" }' >app.log
  ship data --partitions 3 --batch-size 2K
  cut_copy_short
  ship copy --batch-size 5K
  holds_each_line_once copy
  echo again >>app.log
  ship copy
  holds_each_line_once copy
  klog-check copy
}

@test "a shipper that is stopped before it has met all copied lines repeats none in its next run" {
  seq 10 >app.log
  ship data --partitions 2
  klog-replicate data copy --once
  seq 11 200000 >>app.log
  ship data --batch-size 2K
  cut_copy_short
  cp app.log whole.log
  truncate -s "$(seq 100 | wc -c)" app.log
  ship copy
  cat whole.log >app.log
  ship copy
  holds_each_line_once copy
}

@test "a copy of one partition claims no line of the others" {
  seq 1000 >app.log
  ship data --partitions 2 --batch-size 200
  klog-replicate data/web-1 copy --once
  klog-cluster promote copy
  ship copy
  holds_each_line_once copy
}

@test "a damaged checkpoint stops no record" {
  seq 10 >app.log
  ship data
  printf XX | dd of=data/web-0/klog.source.web bs=1 seek=20 conv=notrunc status=none
  run -3 klog-replicate data copy --once
  assert_contains "$output" 'the shipping positions of web'
  holds_each_line_once copy
}

# commit GROUP OFFSET METADATA: as a Kafka broker stores it for orders-0. GROUP may have printf's escapes.
commit() {
  /usr/bin/python3 - "$(printf '%b' "$1" | base64)" "$2" "$3" <<'PYTHON' | klog-append data/__consumer_offsets-0 --json
import base64, json, struct, sys, time
text = lambda value: struct.pack(">h", len(value)) + value
key = struct.pack(">h", 1) + text(base64.b64decode(sys.argv[1])) + text(b"orders") + struct.pack(">i", 0)
value = struct.pack(">hqi", 3, int(sys.argv[2]), -1) + text(sys.argv[3].encode()) + struct.pack(">q", int(time.time() * 1000))
print(json.dumps({"key_base64": base64.b64encode(key).decode(), "value_base64": base64.b64encode(value).decode()}))
PYTHON
}

# commits_in DIRECTORY: how many records its offsets topic has.
commits_in() {
  klog-read "$1/__consumer_offsets" -F '%o\n' | wc -l
}

carries_odd_groups() {
  seq 10 | klog-append data/orders
  commit '' 1 of-the-nameless
  commit '\xff' 2 of-no-text
  commit billing 3 first-state
  run -0 klog-replicate "$SOURCE" copy --once --groups
  has_committed copy billing 3
  commit billing 3 second-state
  klog-replicate "$SOURCE" copy --once --groups
  klog-replicate "$SOURCE" copy --once --groups
  assert_equal "$(grep -rhaoE 'of-the-nameless|of-no-text|(first|second)-state' copy | sort | xargs)" \
    'first-state of-no-text of-the-nameless second-state'
  assert_equal "$(commits_in copy)" 4
  klog-cluster promote copy
  assert_equal "$(klog-read copy/orders -g billing -n 1)" 4
  klog-topic delete copy/orders
}

@test "commits are copied with their metadata, whatever their groups are called" {
  each_source carries_odd_groups
}

@test "a group that cannot be read or stored stops neither the records nor the other groups" {
  seq 10 | klog-append data/orders
  local group
  for group in busy damaged fine; do klog-read data/orders -g "$group" -n 2 >/dev/null; done
  klog-replicate data copy --once --groups
  background klog-read copy/orders -g busy -f >seen
  wait_until has_lines seen 8
  for group in busy fine; do klog-read data/orders -g "$group" -n 2 >/dev/null; done
  run -4 klog-replicate data copy --once --groups
  assert_contains "$output" 'busy'
  has_committed copy fine 4

  printf X | dd of="$(grep -l damaged data/__consumer_offsets-*/*.log)" bs=1 seek=70 conv=notrunc status=none
  run -3 klog-replicate data other --once --groups
  same_batches data/orders other/orders
  has_committed other fine 4
}
