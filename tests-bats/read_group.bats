#!/usr/bin/env bats
# klog-read as a member of a group.
# bats file_tags=urls

load groups
load topics

@test "a group goes on where it stopped, and other groups do not care" {
  seq 3 | klog-append "$(topic)"
  run klog-read "$(topic)" -g g
  assert_output 1 2 3
  seq 4 5 | klog-append "$(topic)"
  run klog-read "$(topic)" -g g
  assert_output 4 5
  run klog-read "$(topic)" -g g
  assert_status 0
  assert_output ""
  assert_equal "$(klog-read "$(topic)" -g other)" "$(seq 5)"
}

@test "only printed records are committed" {
  seq 0 9 | klog-append "$(topic)"
  run bash -c "klog-read $(topic) -g g >/dev/full"
  assert_status 1
  assert_equal "$(klog-group list "$PLACE")" ""
  run klog-read "$(topic)" -g g -n 3
  assert_output 0 1 2
  run klog-read "$(topic)" -g g -n 3
  assert_output 3 4 5
  run klog-read "$(topic)" -g g --to 8
  assert_output 6 7
  assert_equal "$(column_of committed)" 8
}

@test "a read ends at an empty partition, a short one and a final commit marker, and leaves no lag" {
  mkdir -p data/t-{0,1,2}
  kafka_python transactions 1 >"$(segment data/t-2)"
  seq 2 | klog-append "$(topic)" -p 1
  local flags
  for flags in '' '--to 100' '-g g' '-g bounded --to 100'; do
    # shellcheck disable=SC2086
    run -0 timeout 60 klog-read "$(topic)" $flags
    assert_output 1 2 committed
  done
  assert_equal "$(column_of committed), $(column_of lag)" "0 2 2, 0 0 0"
  assert_equal "$(column_of lag bounded)" "0 0 0"
}

@test "a merged read commits each partition as far as it was printed" {
  for second in 1 2 3 4 5 6; do
    echo "$second" | klog-append "$(topic)" --partitions 2 -p $((second % 2)) --timestamp "@400000000$second"
  done
  run klog-read "$(topic)" -g g --merge -n 3
  assert_output 1 2 3
  run klog-read "$(topic)" -g g --merge
  assert_output 4 5 6
}

@test "--no-commit shows what is unread, needs no write permission, and changes nothing" {
  seq 5 | klog-append "$(topic)"
  klog-read "$(topic)" -g g -n 2
  chmod -R a-w data
  run unprivileged klog-read "$(topic)" -g g --no-commit
  assert_output 3 4 5
  run unprivileged klog-group describe "$PLACE" g --json
  assert_contains "$output" '"committed":2,"end":5,"lag":3'
}

@test "latest is for a new group: a partition added later is read from its start" {
  seq 3 | klog-append "$(topic)"
  run klog-read "$(topic)" -g g --reset latest
  assert_output ""
  klog-topic alter "$(topic)" --partitions 2
  seq 11 15 | klog-append "$(topic)" -p 1
  run klog-read "$(topic)" -g g --reset latest
  assert_output 11 12 13 14 15
}

@test "records deleted before a group read them are named, never skipped with more, and fail on request" {
  seq 0 99 | klog-append "$(topic)"
  klog-read "$(topic)" -g g -n 10
  klog-topic trim "$(topic)" --before 90
  assert_equal "$(column_of lag) $(column_of lost)" "10 80"

  run --separate-stderr klog-read "$(topic)" -g g --reset fail
  assert_status 4
  assert_output ""
  assert_equal "$(column_of committed)" 10

  run --separate-stderr klog-read "$(topic)" -g g --reset latest
  assert_status 0
  assert_equal "$output" "$(seq 90 99)"
  assert_contains "${stderr-}" "t-0: lost offsets 10 to 89"
  assert_equal "$(column_of lag) $(column_of lost)" "0 0"

  run klog-read "$(topic)" -g new --reset fail
  assert_status 4
}

@test "members share evenly as they join, leave and die, and as partitions are added" {
  klog-topic create "$(topic)" --partitions 6
  local members=()
  for member in 0 1 2; do
    background klog-read "$(topic)" -g g -f "${ALERT[@]}" >"seen$member"
    members+=("$!")
  done
  wait_until shares_are "2 2 2"
  seq 60 | klog-append "$(topic)"
  wait_until column_is lag "0 0 0 0 0 0"
  assert_equal "$(wc -l <seen1)" 20

  kill -TERM "${members[0]}"
  wait_until shares_are "3 3"
  klog-topic alter "$(topic)" --partitions 8
  wait_until shares_are "4 4"
  kill -KILL "${members[1]}"
  wait_until shares_are 8
  seq 61 76 | klog-append "$(topic)"
  wait_until column_is lag "0 0 0 0 0 0 0 0"
  assert_equal "$(sort -n seen?)" "$(seq 76)"
}

@test "a member without a partition stands by, or without -f exits" {
  echo one | klog-append "$(topic)"
  background klog-read "$(topic)" -g g -f "${ALERT[@]}" >first
  local first=$!
  wait_until column_is committed 1
  background klog-read "$(topic)" -g g -f "${ALERT[@]}" >second
  wait_until has_members 2
  run klog-read "$(topic)" -g g
  assert_status 0
  assert_output ""

  kill -KILL "$first"
  echo two | klog-append "$(topic)"
  wait_until has_lines second 1
  assert_equal "$(<first) $(<second)" "one two"
}

@test "members without -f print each record once between them" {
  seq 200000 | klog-append "$(topic)" --partitions 8
  local members=()
  for member in 0 1 2 3; do
    background klog-read "$(topic)" -g g "${ALERT[@]}" >"seen$member"
    members+=("$!")
  done
  for pid in "${members[@]}"; do wait "$pid"; done
  assert_same_file <(sort -n seen?) <(seq 200000)
}

@test "a group reads several topics, or a whole directory without its own offsets" {
  echo a | klog-append "$(topic a)"
  echo b | klog-append "$(topic b)"
  run klog-read "$(topic a)" "$(topic b)" -g g
  assert_output a b
  background klog-read "$PLACE" -g g -f "${ALERT[@]}" --reset latest >seen
  wait_until shares_are 2
  echo c | klog-append "$(topic c)"
  wait_until column_is committed "1 1 1"
  assert_equal "$(<seen)" c
  assert_equal "$(column_of topic)" "a b c"
}

@test "offsets die with their topic, however it is deleted" {
  for delete in "klog-topic delete $(topic)" "rm -r data/t-0 data/t.topic"; do
    seq 2 | klog-append "$(topic)"
    klog-read "$(topic)" -g g
    $delete
    assert_equal "$(klog-group list "$PLACE")" ""
    seq 3 | klog-append "$(topic)"
    assert_equal "$(klog-read "$(topic)" -g g --no-commit)" "$(seq 3)"
  done
}

@test "any group name works or is refused, and adds no directory to the log directory" {
  echo x | klog-append "$(topic)"
  local long
  long=$(printf '語%.0s' {1..300})
  for name in a/b ../up . .. 消费者 'a b%20' x.log $'two\nlines' "${long}1" "${long}2"; do
    assert_equal "$(klog-read "$(topic)" -g "$name")" x
    assert_equal "$(klog-read "$(topic)" -g "$name")" ""
    assert_equal "$(klog-group describe "$PLACE" "$name" --json | jq -r .group)" "$name"
  done
  assert_equal "$(find . -mindepth 1 -maxdepth 2 -type d | grep -Ev '^./data(/(t|__consumer_offsets)-[0-9]+)?$')" ""
  for name in "" $'\xff' "$(printf '%040000d' 0)"; do
    run klog-read "$(topic)" -g "$name"
    assert_status 2
    assert_contains "$output" "group's name"
  done
}

@test "what a group cannot read is refused by name" {
  echo x | klog-append "$(topic)"
  echo y | klog-append elsewhere/t
  klog-read "$(topic)" -g g
  for arguments in "data/t elsewhere/t" data/t-0/*.log "$PLACE"/{__consumer_offsets,'t --from 0','t --tail 1'}; do
    read -ra words <<<"$arguments"
    run klog-read "${words[@]}" -g g
    assert_status 2
    assert_contains "$output" group
  done
}
