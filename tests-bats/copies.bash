# What the tests of copies share. Load it after `support` and `server`.

# same_batches TARGET TARGET
same_batches() {
  cmp -s <(klog-read "$1" --raw --isolation uncommitted) <(klog-read "$2" --raw --isolation uncommitted 2>/dev/null)
}

# each_source FUNCTION: runs it in a new directory for each kind of source, with SOURCE standing for data.
# shellcheck disable=SC2034
each_source() {
  local kind
  for kind in path ZMQ_URL KAFKA_URL; do
    echo "source: $kind"
    mkdir -p "$BATS_TEST_TMPDIR/$kind/data"
    cd "$BATS_TEST_TMPDIR/$kind" || return
    SOURCE=data
    if [[ $kind != path ]]; then
      start_server
      SOURCE=${!kind}
    fi
    "$1"
  done
}

# has_committed TARGET GROUP SUM
has_committed() {
  [[ $(klog-group describe "$1" "$2" --json 2>/dev/null | jq -s 'map(.committed) | add') == "$3" ]]
}

# has_bytes DIRECTORY SIZE: a segment below it is larger than that.
has_bytes() {
  [[ -n $(find "$1" -name '*.log' -size +"$2" 2>/dev/null) ]]
}
