#!/usr/bin/env bats
# klog-group list, describe, reset, delete, export and import.
# bats file_tags=urls

load groups

setup() {
  enter_test
  seq 20 | klog-append "$(topic)" --partitions 2
  klog-read "$(topic)" -g g -n 13 >/dev/null
}

@test "list and describe show groups, offsets and lag" {
  echo x | klog-append "$(topic u)"
  klog-read "$(topic u)" -g h
  run klog-group list "$PLACE"
  assert_output g h
  run klog-group list "$(topic)" --json
  assert_output '{"group":"g","members":0,"partitions":2,"lag":7}'
  run klog-group describe "$(topic)" g --json
  assert_output '{"group":"g","topic":"t","partition":0,"committed":10,"end":10,"lag":0,"lost":0,"member":null}' \
    '{"group":"g","topic":"t","partition":1,"committed":3,"end":10,"lag":7,"lost":0,"member":null}'
  # Completion does not wait for a server.
  run klog-group --complete describe data ""
  assert_output g h
  run klog-read --complete data/u -g ""
  assert_output h
  assert_equal "$(klog-group describe data/t-1 g --json | jq .partition)" 1
  run klog-group describe "$PLACE" gg
  assert_status 1
  assert_contains "$output" "nearest is 'g'"
}

@test "--max-lag exits 4 above the limit, also for a partition that was never read" {
  klog-group describe "$PLACE" g --max-lag 7
  run klog-group describe "$PLACE" g --max-lag 6
  assert_status 4
  klog-topic alter "$(topic)" --partitions 3
  seq 8 | klog-append "$(topic)" -p 2
  assert_equal "$(column_of lag)" "0 7 8"
  run klog-group describe "$PLACE" g --max-lag 7
  assert_status 4
  assert_contains "$output" "t-2 is 8 records behind"
}

@test "reset goes to an edge, an offset or a time, or shifts, and stays within the log" {
  run klog-group reset "$(topic)" g --to earliest --dry-run --json
  assert_output '{"group":"g","topic":"t","partition":0,"old":10,"new":0}' \
    '{"group":"g","topic":"t","partition":1,"old":3,"new":0}'
  assert_equal "$(column_of committed)" "10 3"
  echo late | klog-append "$(topic)" -p 0 --timestamp 2099-01-01
  while read -r first second arguments; do
    read -ra words <<<"$arguments"
    klog-group reset "${words[@]}"
    assert_equal "$arguments: $(column_of committed)" "$arguments: $first $second"
  done <<TABLE
6 0 $PLACE/t g --shift -4
7 1 $PLACE g --shift +1
11 10 $PLACE g --to latest
11 4 $PLACE/t g -p 1 --to 4
0 4 $PLACE/t g -p 0 --to earliest
10 10 $PLACE/t g --to 2098-01-01
0 0 $PLACE/t g --to 1h
11 10 $PLACE/t g --to 500
TABLE
  klog-group reset "$(topic)" fresh --to 9
  assert_equal "$(column_of committed fresh)" "9 9"
}

@test "a group with members cannot be reset, imported into or deleted" {
  background klog-read "$(topic)" -g g -f >/dev/null
  wait_until column_is committed "10 10"
  for arguments in "reset $(topic) g --to 0" "import $PLACE g" "delete $PLACE g"; do
    read -ra words <<<"$arguments"
    run klog-group "${words[@]}" <<<t,0,0
    assert_status 1
    assert_contains "$output" "$(on_path && echo "in use by process $!" || echo 'has members')"
  done
  assert_equal "$(column_of committed)" "10 10"
}

@test "delete forgets one topic or the whole group" {
  echo x | klog-append "$(topic u)"
  klog-read "$(topic u)" -g g
  klog-group delete "$(topic)" g
  assert_equal "$(column_of topic)" u
  klog-group delete "$PLACE" g
  run klog-group delete "$PLACE" g
  assert_status 1
  assert_equal "$(klog-read "$(topic u)" -g g)" x
}

@test "import takes what export prints, and the same from a spreadsheet" {
  run klog-group export "$PLACE" g
  assert_output t,0,10 t,1,3
  echo "$output" >plain.csv
  printf '\xef\xbb\xbfTopic;Partition;Offset\r\n"t";0;10\r\nt;1;3;\r\n;;\r\n' >semicolons.csv
  printf 'sep=,\nnote,offset,topic,partition\n"a, ""b""\nc",10,t,0\n,3.0,t,1' >columns.csv
  printf 'topic\tpartition\toffset\rt\t0\t10\rt\t1\t3\r' | iconv -t UTF-16 >unicode.csv
  for file in *.csv; do
    klog-group import "$PLACE" "$file" "$file"
    assert_equal "$(klog-group export "$PLACE" "$file")" "$(<plain.csv)"
  done
}

@test "a bad CSV changes nothing and names its line" {
  for line in t,1 t,1,2,3 t,x,2 t,1,-2 t,1,1.2E+11 t,1,1.000 t,7,0 missing,0,0 t,0,2 '"t,1,2' ../t,0,0; do
    run klog-group import "$PLACE" g <<<$'t,0,1\n\n'"$line"
    assert_status 1
    assert_contains "$output" "line 3: "
  done
  run klog-group import "$PLACE" g </dev/null
  assert_status 1
  assert_equal "$(column_of committed)" "10 3"
}

@test "reset -p moves one partition, and import --dry-run none" {
  seq 6 | klog-append "$(topic pair)" --partitions 2
  klog-read "$(topic pair)" -g mover >/dev/null
  klog-group reset "$(topic pair)" mover -p 1 --to 1
  assert_contains "$(klog-group import "$PLACE" mover --dry-run --json <<<pair,0,2)" '"partition":0'
  assert_equal "$(klog-group export "$PLACE" mover)" $'pair,0,3\npair,1,1'
}
