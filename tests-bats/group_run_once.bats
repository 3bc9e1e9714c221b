#!/usr/bin/env bats
# klog-group run stores its output and its dead letters exactly once. scripts/torture kills it at random.
# shellcheck disable=SC2016 # The commands expand their own variables.

load groups
load server
load security
load topics

# lose_commits TARGET: a worker copies 1 to 3 from data/t to TARGET/out, but the group's commits in `data` stay as
# they were before the first run. So it is after a kill or a power cut between the output and the commit.
lose_commits() {
  seq 3 | klog-append data/t
  klog-group run data/t g --output "$1/out" -- sh -c '[ -e before ] || cp -a data before; cat'
  rm -r data
  mv before data
  assert_equal "$(column_of committed)" 0
}

@test "across two directories, a worker goes on at the position that is stored with its output" {
  start_server served
  local place
  for place in other "$KAFKA_URL"; do
    rm -rf data
    lose_commits "$place"
    klog-append data/t <<<4
    klog-group run data/t g --output "$place/out" -- cat
    assert_equal "$(column_of committed)" 4
    # Neither the topic nor the whole directory shows a position, and no group appears there.
    assert_equal "$(klog-read "$place" -F '%t:%k%s%h ')" "out:1 out:2 out:3 out:4 "
    assert_equal "$(klog-group list "$place")" ""
  done
}

@test "reset, import and delete override a position that is stored with the output" {
  override() {
    rm -rf data other
    lose_commits other
    ((served == 0)) || start_server data
    local source=${ZMQ_URL-data}
    klog-group "$2" "$source/t" g "${@:3}"
    klog-group run "$source/t" g --output other/out -- cat
    assert_read "1 2 3 $1" other/out
    ((served == 0)) || stop_server
  }
  echo t,0,1 >offsets.csv
  local served
  for served in 0 1; do
    override "1 2 3" reset --to 0 # That is where the commit stands already.
    override "2 3" import offsets.csv
    override "1 2 3" delete
  done
}

@test "a stored position holds for its source by any path or URL, and for no other of the same name" {
  lose_commits other
  seq 7 8 | klog-append second/t
  klog-group run second/t g --output other/out -- cat
  mv data moved
  start_server moved
  klog-group run "$KAFKA_URL/t" g --output other/out -- cat
  assert_read "1 2 3 7 8" other/out
}

@test "a stored position beyond the end of a log that was cut is dropped for good" {
  klog-append data/t <<<1
  klog-group run data/t g --output other/out -- cat
  cp -a data backup
  seq 2 3 | klog-append data/t
  klog-group run data/t g --output other/out -- cat
  rm -r data
  mv backup data
  klog-append data/t <<<4
  run -0 klog-group run data/t g --output other/out -- true
  assert_contains "$output" "stored up to offset 3, but the log has since lost records below it; reading from 1"
  klog-append data/t <<<5
  klog-group run data/t g --output other/out -- cat
  assert_read "1 2 3 5" other/out
}

@test "a stored position skips no record of a log that was restored and has grown past it" {
  klog-append data/t <<<1
  klog-group run data/t g --output other/out -- cat
  cp -a data backup
  local served wanted=1
  for served in 0 1; do
    seq 2 3 | klog-append data/t
    klog-group run data/t g --output other/out -- cat
    rm -r data
    cp -a backup data
    seq 4 6 | klog-append data/t
    ((served == 0)) || start_server data
    run -0 klog-group run "${KAFKA_URL-data}/t" g --output other/out -- cat
    assert_contains "$output" "the log has since lost records below it"
    wanted+=" 2 3 4 5 6"
    assert_read "$wanted" other/out
    ((served == 1)) || { rm -r backup && cp -a data backup; }
  done
}

@test "an output and a dead letter in two more directories each get a record once" {
  seq 6 | klog-append data/t
  work() {
    klog-group run data/t g "$@" --batch 2 --output other/out --dead-letter third/failed -- \
      sh -c '[ -e before ] || cp -a data before; awk "/[24]/ { exit 1 } 1"'
  }
  work -n 4
  rm -r data
  cp -a before data
  work
  assert_read "1 3 5 6" other/out
  assert_read "2 4" third/failed
}

@test "no transaction is open while the command runs, and a bad line leaves nothing of its run" {
  seq 2 | klog-append data/t
  klog-group run data/t g --output data/out -- sh -c 'cat; klog-topic transactions data --json >>open'
  assert_equal "$(<open)" ""

  seq 4 | klog-append data/u
  run -1 klog-group run data/u g --batch 2 --output data/keyed --output-key-delimiter : -- sed '/4/!s/^/k:/'
  assert_contains "$output" "u-0, offsets 2 to 3, line 2"
  assert_read "1 2" data/keyed --isolation uncommitted
  assert_equal "$(klog-group export data/u g)" u,0,2
}

@test "a member that was stopped, and replaced meanwhile, stores nothing when it wakes up" {
  start_server data -c group.min.session.timeout.ms=100
  export PLACE=$KAFKA_URL
  local place name count=0 sleeper session=(-X session.timeout.ms=500 -X heartbeat.interval.ms=50)
  # The ZeroMQ URL counts as another cluster.
  for place in "$KAFKA_URL" "$ZMQ_URL" other; do
    name=t$((++count))
    rm -f started go said
    seq 3 | klog-append "data/$name"
    background klog-group run "$KAFKA_URL/$name" "$name" -f -j 2 "${session[@]}" --output "$place/$name.out" -- \
      sh -c ': >started; until [ -e go ]; do sleep 0.01; done; cat' 2>said
    sleeper=$!
    wait_until test -e started
    freeze "$sleeper"
    klog-group run "$KAFKA_URL/$name" "$name" --output "$place/$name.out" -- cat
    touch go
    kill -CONT "$sleeper"
    klog-append "data/$name" <<<4
    wait_until column_is committed 4 "$name"
    wait_until assert_read "1 2 3 4" "$place/$name.out" # Its marker may follow that of the commit.
    kill "$sleeper"
    assert_exit "$sleeper" 143
  done
}

@test "a member that is fenced by mistake takes its partition back, and stores each result once" {
  seq 3 | klog-append data/t
  start_server data
  # The second run has a stranger take the worker's transactional id.
  run -0 klog-group run "$KAFKA_URL/t" g --output "$KAFKA_URL/out" -- sh -c 'cat | tee -a given
    if [ "$(wc -l <given)" = 2 ]; then
      kcat -b "$BROKER" -P -t stranger -X transactional.id=klog-group:g:t:0 </dev/null >/dev/null 2>&1
    fi'
  assert_contains "$output" "its last records will be read again"
  assert_equal "$(xargs <given)" "1 2 2 3"
  assert_read "1 2 3" data/out
}

@test "a signal ends a worker whose output's server has gone" {
  klog-append data/t <<<1
  start_server served
  background klog-group run data/t g --output "$KAFKA_URL/out" --retry-for 1h -- \
    sh -c ': >started; until [ -e go ]; do sleep 0.01; done; cat; : >ended'
  local worker=$!
  wait_until test -e started
  stop_server
  touch go
  wait_until test -e ended
  has_no_run() { [[ -z $(cat "/proc/$worker/task/$worker/children") ]]; }
  wait_until has_no_run
  kill "$worker"
  wait_until has_members 0
  assert_exit "$worker" 143
  assert_equal "$(column_of committed)" 0
}

@test "where a server denies transactions, a worker stops before its first run, and names --at-least-once" {
  configure_security
  add_user data admin
  add_user data shop
  seq 2 | klog-append data/t
  klog-topic create data/out
  klog-cluster acl add data --user shop --allow all --topic t --topic out --group g
  start_server data --config server.conf
  local worker=(klog-group run "$ZMQ_URL/t" g --config shop.conf --output "$ZMQ_URL/out")
  assert_refused 1 --at-least-once "${worker[@]}" -- touch ran
  [[ ! -e ran ]]
  "${worker[@]}" --at-least-once -n 1 -- cat
  assert_equal "$(ends data/out)" 1

  klog-cluster acl add "$ZMQ_URL" --config admin.conf --user shop --allow write --transactional-id-prefix klog-group:g:
  "${worker[@]}" -- cat
  assert_read "1 2" data/out
}

@test "markers count in the lag, but not for --max-lag, and the next stage commits past them" {
  seq 4 | klog-append data/t
  klog-group run data/t g --output data/out -- cat
  klog-group run data/out next -n 1 -- cat
  assert_equal "$(column_of lag next)" 7
  start_server data
  local place
  for place in data "$KAFKA_URL"; do
    klog-group describe "$place" next --max-lag 3
    run -4 klog-group describe "$place" next --max-lag 2
  done
  klog-group run data/out next --output data/last -- cat
  assert_equal "$(column_of committed next)" "$(ends data/out)"
}

@test "short runs that each store one record use all partitions of the output" {
  seq 40 | klog-append data/t
  klog-topic create data/out --partitions 2
  has_both() {
    klog-group run data/t g -n 1 --output data/out -- cat
    [[ " $(ends data/out) " != *" 0 "* ]]
  }
  KLOG_TEST_DEADLINE_SECONDS=30 wait_until has_both
}

@test "a slow run of a batch holds back no commit of the runs before it" {
  seq 21 | klog-append data/t
  background klog-group run data/t g --batch 2 --output data/out -- sh -c '[ "$KLOG_OFFSET" != 20 ] || exec sleep 600; cat'
  wait_until column_is committed 20
  assert_read "$(seq -s ' ' 20)" data/out
}
