# What klog-append --atomic does when a commit or its answer is lost, for any broker. Load `cluster` and `server` first.
#
# The broker listens at DIRECT_URL, and advertises PROXY_PORT, which start_lossy_proxy has been given.

END_TXN=26

# start_lossy_proxy OPTION...: see wire/lossy_proxy.py. It replaces an earlier one, and sets PROXY_URL.
start_lossy_proxy() {
  [[ -z ${PROXY_PID-} ]] || end KILL "$PROXY_PID"
  rm -f lost resume requests listening
  background /usr/bin/python3 -B "$KLOG_ROOT/tests-bats/wire/lossy_proxy.py" "$PROXY_PORT" "${DIRECT_URL##*:}" "$@" >listening
  PROXY_PID=$!
  PROXY_URL=kafka://127.0.0.1:$PROXY_PORT
  wait_until has_lines listening 1
}

# append_until_lost TOPIC request|reply [PROXY_OPTION]: the append of "ours" then waits in the background.
append_until_lost() {
  start_lossy_proxy --lose "$2" "$END_TXN" "${@:3}"
  echo ours >input
  background klog-append "$PROXY_URL/$1" input --atomic 2>said
  APPEND_PID=$!
  wait_until has_lines lost 1
}

# resume_append: lets it end, and sets `status`.
# shellcheck disable=SC2034 # As `run` does.
resume_append() {
  touch resume
  status=0
  wait "$APPEND_PID" || status=$?
  stderr=$(<said)
}

# take_over TOPIC: a successor fences the writer, and leaves a record and an abort marker of its own. It avoids
# the proxy, which holds all requests back.
take_over() {
  wire open_transaction "$DIRECT_URL" "$(<lost)" "$1:0" --here
  wire open_transaction "$DIRECT_URL" "$(<lost)" --here
}

# check_lost_commits NAME [PROXY_OPTION]: uses topics whose names begin with NAME.
check_lost_commits() {
  local lost
  for lost in request reply; do
    append_until_lost "$1-$lost" "$lost" "${@:2}"
    resume_append
    assert_status 0
    assert_equal "$(klog-read "$PROXY_URL/$1-$lost")" ours
  done

  # The coordinator gives the same answer in these two cases: the producer is fenced.
  append_until_lost "$1-committed" reply "${@:2}"
  take_over "$1-committed"
  resume_append
  assert_status 0
  assert_equal "$(klog-read "$PROXY_URL/$1-committed")" ours

  append_until_lost "$1-aborted" request "${@:2}"
  take_over "$1-aborted"
  resume_append
  assert_status 4
  assert_equal "$(klog-read "$PROXY_URL/$1-aborted")" ''
}

# has_sent KEY VERSION: through the present proxy.
has_sent() {
  grep -qx "$1 $2" requests
}
