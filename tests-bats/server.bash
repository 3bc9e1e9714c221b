# Starts and stops klog-serve on free ports. Load it after `support`.

# start_server [DIR [OPTION...]]
# Serves DIR (default: data). Sets SERVER_PID, ZMQ_URL (tcp://...), KAFKA_URL (kafka://...) and BROKER (host:port).
start_server() {
  local directory=${1-data} ready=$BATS_TEST_TMPDIR/server.ready
  rm -f "$ready"
  background klog-serve "$directory" --listen tcp://127.0.0.1:0 --listen kafka://127.0.0.1:0 \
    --ready-file "$ready" "${@:2}" 2>>"$BATS_TEST_TMPDIR/server.log"
  SERVER_PID=$!
  wait_until test -e "$ready"
  { read -r ZMQ_URL && read -r KAFKA_URL; } <"$ready"
  BROKER=${KAFKA_URL#kafka://}
  export SERVER_PID ZMQ_URL KAFKA_URL BROKER
}

# stop_server [SIGNAL]: after the default, SIGTERM, it must exit with 0.
stop_server() {
  kill "-${1-TERM}" "$SERVER_PID"
  wait "$SERVER_PID" || [[ ${1-TERM} == KILL ]]
}

# make_gaps: the topic t keeps offsets 0, 5 and 6 of 7. Its first batch has lost its tail, and a segment everything.
make_gaps() {
  local batch
  klog-topic create data/t -c cleanup.policy=compact -c segment.bytes=100
  for batch in 'a:1 b:1 c:1' 'b:2 c:2' 'b:3 c:3'; do xargs -n 1 <<<"$batch" | klog-append data/t -K : --linger 1h; done
  klog-compact data/t --roll
}

# assert_passes_gaps COMMAND...: given an offset, it prints lines that begin with the offsets of t from there on.
assert_passes_gaps() {
  local from
  for from in {0..6}; do
    assert_equal "$from: $("$@" "$from" | cut -d ' ' -f 1 | xargs)" \
      "$from: $(printf '%s\n' 0 5 6 | awk "\$1 >= $from" | xargs)"
  done
}

# wire SCRIPT ARGUMENT...: runs one of the scripts in wire/, which speak the protocol themselves.
wire() {
  /usr/bin/python3 -B "$KLOG_ROOT/tests-bats/wire/$1.py" "${@:2}"
}
