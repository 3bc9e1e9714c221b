#!/usr/bin/env bats
# Partitions without a commit, commits outside the log, and commits of a topic that has been replaced.
# bats file_tags=urls

load groups
load server

# commit_by_client OFFSET: for the group g in t-0, through a server. Prints what the server then has.
commit_by_client() {
  /usr/bin/python3 -B "$KLOG_ROOT/tests-bats/group_client.py" "$BROKER" store g t "$1"
}

# serve_with_metrics: a server of its own, on the same directory.
serve_with_metrics() {
  on_path || stop_server
  start_server data --metrics 127.0.0.1:0
  on_path || PLACE=$KAFKA_URL
}

lag_metric() {
  curl --silent --fail --noproxy '*' "$(grep -o 'http://.*/metrics' server.ready)" |
    awk '$1 == "klog_group_lag_records{group=\"g\",topic=\"t\"}" { print $2 }'
}

@test "lag counts the partitions that have no commit" {
  serve_with_metrics
  seq 30 | klog-append "$(topic)" --partitions 3
  klog-topic trim "$(topic)" --before 2
  klog-group import "$PLACE" g <<<t,1,6
  assert_equal "$(column_of lag), $(column_of committed)" "8 4 8, null 6 null"
  assert_equal "$(klog-group list "$PLACE" --json | jq .lag) $(lag_metric)" "20 20"
  klog-group describe "$PLACE" g --max-lag 8
  run -4 klog-group describe "$PLACE" g --max-lag 7
}

@test "a worker that is stuck on its first record lags by everything" {
  serve_with_metrics
  seq 6 | klog-append "$(topic)" --partitions 2
  background klog-group run "$(topic)" g -- sh -c 'touch started; sleep 600'
  wait_until test -e started
  assert_equal "$(klog-group list "$PLACE" --json | jq .lag) $(lag_metric)" "6 6"
}

# bats test_tags=paths
@test "--max-lag fails where a lag cannot be known" {
  mkdir -p data/t-{0,1} # As in a broker's directory, where a partition may move to another broker.
  klog-read data/t -g g
  klog-group describe data g --max-lag 0
  rm -r data/t-1
  run -4 klog-group describe data g --max-lag 0
  assert_contains "$output" "the lag of t-1 is not known"
}

@test "a commit outside the log is stored as it is, and the whole log is then unread" {
  serve_with_metrics
  seq 0 9 | klog-append "$(topic)"
  klog-topic trim "$(topic)" --before 3
  for offset in -2 -7 500; do
    assert_equal "$(commit_by_client "$offset")" "$offset"
    assert_equal "$(column_of committed) $(column_of lag) $(column_of lost) $(lag_metric)" "$offset 7 0 7"
    run -0 --separate-stderr klog-read "$(topic)" -g g --reset latest
    assert_output {3..9}
    if ((offset < 0)); then assert_equal "${stderr-}" ""; else assert_contains "${stderr-}" "beyond the end"; fi
  done

  commit_by_client -2
  assert_equal "$(klog-group export "$PLACE" g)" t,0,3
  assert_equal "$(klog-group reset "$(topic)" g --shift 2 --json | jq .new)" 5
}

@test "--keep-unread spares all of a partition whose commit lies outside the log" {
  serve_with_metrics
  klog-topic create "$(topic)" -c segment.bytes=100
  for number in 1 2 3; do echo "$number" | klog-append "$(topic)"; done
  for offset in -2 500; do
    commit_by_client "$offset"
    klog-retain data --keep-unread g --max-size 0
    assert_equal "$(klog-read "$(topic)")" "$(seq 3)"
  done
  commit_by_client 2
  klog-retain data --keep-unread g --max-size 0
  assert_equal "$(klog-read "$(topic)")" 3
}

@test "a commit of -1 counts as none" {
  serve_with_metrics
  seq 3 | klog-append "$(topic)"
  commit_by_client -1
  run -4 klog-read "$(topic)" -g g --reset fail
  assert_equal "$(klog-read "$(topic)" -g g)" "$(seq 3)"
}

@test "a topic that is made again inherits no commit from a running member" {
  for target in "$(topic)" "$PLACE"; do
    rm -f started go seen
    seq -f old-%g 3 | klog-append "$(topic)"
    background klog-group run "$target" g -f --batch 3 -- \
      sh -c 'cat >>seen; touch started; until [ -e go ]; do sleep 0.01; done'
    local worker=$!
    wait_until test -e started
    klog-topic delete "$(topic)"
    seq -f new-%g 5 | klog-append "$(topic)"
    touch go
    if [[ $target == "$PLACE" ]]; then
      wait_until column_is committed 5
      kill "$worker"
    fi
    wait "$worker" || true
    klog-read "$(topic)" -g g >>seen
    assert_equal "$(grep new seen | sort -u)" "$(seq -f new-%g 5)"
    klog-topic delete "$(topic)"
  done
}

@test "a leader assigns the new partitions of a topic that only another member reads" {
  on_path && skip "members on a path have no leader"
  klog-topic create "$(topic)"
  klog-topic create "$(topic other)"
  background klog-read "$(topic)" -g g -f "${ALERT[@]}" >/dev/null
  wait_until shares_are 1
  # This member never asks for metadata again.
  background klog-read "$(topic other)" -g g -f -X metadata.max.age.ms=1h -X heartbeat.interval.ms=50 >seen
  wait_until shares_are "1 1"
  klog-topic alter "$(topic other)" --partitions 2
  echo new | klog-append "$(topic other)" -p 1
  wait_until has_lines seen 1
}

@test "import takes a group's rows from a CSV of several groups" {
  seq 20 | klog-append "$(topic)" --partitions 2
  printf '%s\n' 'a|b;c,t,0,1' g,t,0,4 gone,no-such-topic,0,9 '"say ""g"", twice",t,0,2' g,t,1,5 >kafka.csv
  printf '%s\r\n' 'Topic;Partition;Offset;Consumer Group' 't;0;9;h' 't;0;4;g' 't;1;5;g' >sheet.csv
  for file in kafka.csv sheet.csv; do
    klog-group import "$PLACE" g "$file"
    assert_equal "$(column_of committed), $(klog-group list "$PLACE")" "4 5, g"
    klog-group delete "$PLACE" g
  done
  assert_equal "$(klog-group import "$PLACE" 'a|b;c' kafka.csv --json | jq .new)" 1
  assert_equal "$(klog-group import "$PLACE" 'say "g", twice' kafka.csv --json | jq .new)" 2

  run -1 klog-group import "$PLACE" gg kafka.csv
  assert_contains "$output" "no offsets of the group 'gg'; the nearest in its group column is 'g'"
  echo t,0,3 >>kafka.csv
  run -1 klog-group import "$PLACE" g kafka.csv
  assert_contains "$output" "line 6: it has 3 fields where group, topic, partition and offset are expected"
}
