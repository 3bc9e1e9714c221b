#!/usr/bin/env bats
# scripts/torture itself: its checker must find what is wrong, and its rig must notice tools that lose records.

load support

@test "the checker finds each kind of anomaly in a history, and none in a good one" {
  PYTHONPATH=$KLOG_ROOT/tests /usr/bin/python3 -B -m unittest torture.checker_test
}

@test "power cuts expose a klog-append that acknowledges without a sync" {
  mkdir bin
  ln -s "$(dirname "$(command -v klog-append)")"/klog* bin
  local real
  real=$(readlink bin/klog-append)
  rm bin/klog-append
  cat >bin/klog-append <<SCRIPT
#!/usr/bin/env bash
words=("\${@/#batch/never}")
exec "$real" "\${words[@]/#exit/never}"
SCRIPT
  chmod +x bin/klog-append
  run "$KLOG_ROOT/scripts/torture" --bin bin --keep evidence power=200
  [[ $output != *", skipped: "* ]] || skip "${lines[0]#*skipped: }"
  assert_equal "$status" 1
  assert_matches "$output" 'failed with seed 1: in the topic'
}

@test "each test that the page on guarantees names exists" {
  local page=$KLOG_ROOT/docs/guarantees.md name
  grep -oP '\x60\K[A-Z]\w+\.[A-Z]\w+(?=\x60)' "$page" | grep -vx Suite.Name >units
  grep '^|' "$page" | grep -oP '"[^"]+"' | tr -d '"' >scripts
  has_lines units 10
  has_lines scripts 10
  while read -r name; do
    grep -rqF "(${name/./, })" "$KLOG_ROOT/tests" || fail "there is no test $name"
  done <units
  while read -r name; do
    grep -rqF "@test \"$name" "$KLOG_ROOT/tests-bats" || fail "there is no test \"$name\""
  done <scripts
}
