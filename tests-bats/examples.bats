#!/usr/bin/env bats
# The scripts in examples/. cluster.bats runs `cluster`, and install.bats builds `library`.
# shellcheck disable=SC2016 # The commands under test expand these.

load support
load server
load damage

example() {
  "$KLOG_ROOT/examples/$1" "${@:2}"
}

@test "the list of examples is complete" {
  for path in "$KLOG_ROOT"/examples/*; do
    [[ $path == */README.md ]] || grep -qF "](${path##*/})" "$KLOG_ROOT/examples/README.md" || fail "$path is not listed"
  done
}

@test "ship-log stores each line once, across a rotation" {
  seq 3 >app.log
  example ship-log app.log data/app
  echo 4 >>app.log
  mv app.log app.log.1
  echo 5 >app.log
  example ship-log app.log data/app
  example ship-log app.log data/app
  assert_equal "$(klog-read data/app)" "$(seq 5)"
}

@test "job-queue does each job, and reports the one that cannot be done" {
  for name in a b 'c d'; do echo "$name" >"$name"; done
  run -0 --separate-stderr example job-queue data a missing b 'c d'
  assert_output 'failed: missing: exit status 1'
  assert_equal "$(zcat a.gz b.gz 'c d.gz')" $'a\nb\nc d'
  run -0 example job-queue data a
  assert_output
}

@test "jq-pipeline passes each large order on once" {
  printf '{"id":%d,"customer":"%s","total":%d}\n' 1 c7 250 2 c8 99 | klog-append data/orders
  example jq-pipeline data/orders data/large
  echo '{"id":3,"customer":"c9","total":100}' | klog-append data/orders
  example jq-pipeline data/orders data/large
  run -0 klog-read data/large -K ' '
  assert_output 'c7 {"id":1,"total":250}' 'c9 {"id":3,"total":100}'
}

@test "key-value keeps the newest values, and leaves no trace of an erased one" {
  store() { example key-value data/users "$@"; }
  store set u1 old
  store set u1 new
  store set u2 hidden
  store set u3 secret
  store delete u2
  grep -rq secret data
  store erase u3
  assert_equal "$(store get u1)" new
  assert_equal "$(store list)" u1=new
  run -1 grep -r secret data
}

@test "each line of the crontab runs in silence" {
  seq 3 >access.log
  sed -nE 's/^([0-9*][^ ]* +)([^ ]+ +){4}//p' "$KLOG_ROOT/examples/crontab" >commands
  run -0 env DATA=data BACKUP=backup LOG=access.log sh -e commands
  assert_output
  assert_equal "$(klog-read backup/web)" "$(seq 3)"
}

@test "salvage-partition keeps all but the damaged batch of a directory that is Kafka's" {
  for word in first second third; do klog-append data/orders <<<"$word"; done
  mkdir -p kafka/orders-0
  cp data/orders-0/0* kafka/orders-0
  run -0 example salvage-partition kafka/orders-0 rescue
  assert_output 'kafka/orders-0 is not damaged'

  flip_text kafka/orders-0/*.log second
  example salvage-partition kafka/orders-0 rescue
  assert_equal "$(klog-read kafka/orders-0 -F '%o %s\n')" $'0 first\n2 third'
  assert_equal "$(jq -r .value rescue/records.jsonl)" $'first\nthird'
  assert_equal "$(stat -c %a rescue/records.jsonl)" 600
  grep -rq econd rescue
  run -1 example salvage-partition kafka/missing-0 rescue
}

@test "backup-topic saves what is new, and restores the records, the settings and the groups" {
  start_server
  seq 20 | sed 's/.*/k&:&/' | klog-append data/orders --partitions 3 -K : -H origin=shop -c retention.ms=30d
  example backup-topic save "$KAFKA_URL/orders" backup
  klog-append data/orders -K : <<<late:21
  klog-read data/orders -g billing -n 9
  example backup-topic save "$KAFKA_URL/orders" backup
  example backup-topic restore backup/orders "$KAFKA_URL/restored"
  format='%p %T %k %s %h\n'
  assert_equal "$(klog-read data/restored -F "$format")" "$(klog-read data/orders -F "$format")"
  assert_equal "$(klog-read data/restored -g billing | sort)" "$(klog-read data/orders -g billing | sort)"
  grep -qx retention.ms=2592000000 data/restored.topic
}

@test "with-kafka serves a Kafka client, passes its status on, and leaves nothing behind" {
  mkdir scratch
  TMPDIR=$PWD/scratch run -7 --separate-stderr example with-kafka sh -c '
    echo hello | kcat -b "$KAFKA_BOOTSTRAP_SERVERS" -P -t greetings && klog-read "$KLOG_DIRECTORY/greetings" && exit 7'
  assert_output hello
  rmdir scratch
}
