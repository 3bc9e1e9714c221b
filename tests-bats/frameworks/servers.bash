# The servers that a scenario runs on, and its records: `load servers`, which includes the shared support.
#
# A scenario is a function that knows its server only by BROKERS. Each test calls use_kafka, use_klog or
# use_cluster and then the scenario, so Kafka and klog meet the same assertions.

source "$BATS_TEST_DIRNAME/../cluster.bash"
source "$BATS_TEST_DIRNAME/../server.bash"
source "$BATS_TEST_DIRNAME/../interop/kafka.bash"
source "$BATS_TEST_DIRNAME/../interop/clients.bash"

PROGRAMS=$BATS_TEST_DIRNAME/programs
export KLOG_TEST_DEADLINE_SECONDS=${KLOG_TEST_DEADLINE_SECONDS:-300}

teardown() {
  local state
  [[ -n ${BATS_TEST_COMPLETED-} ]] || tail -n 40 "$BATS_TEST_TMPDIR"/*.log 2>/dev/null | cut -c -300 || true
  for state in "$BATS_TEST_TMPDIR"/kafka.*/; do kafka kill "$state"; done
  leave_test
}

# use_kafka [NAME=VALUE...]: each call starts another broker.
use_kafka() {
  BROKERS=$(kafka start "$(mktemp -d "$PWD/kafka.XXXXXX")" "$@")
}

# use_klog [OPTION...]: each call starts another lone server.
use_klog() {
  start_server "$(mktemp -d data.XXXXXX)" "$@"
  BROKERS=$BROKER
}

# use_cluster: three nodes of klog.
use_cluster() {
  start_cluster 1
}

# create TOPIC...: each with three partitions.
create() {
  local topic
  for topic; do klog-topic create "kafka://$BROKERS/$topic" --partitions 3; done
}

# start_program COMMAND...: its messages go to program.log, its output to `answers`, and `tell` writes its input.
start_program() {
  [[ -p commands ]] || mkfifo commands
  : >answers
  # Opened both ways, the pipe does not end after a command.
  background "$@" <>commands >>answers 2>>program.log
  PROGRAM_PID=$!
}

# start_framework FRAMEWORK CLASS [ARGUMENT...]: the program gets BROKERS as its first argument.
start_framework() {
  start_program "$KLOG_ROOT/scripts/frameworks" java "$1" "$PROGRAMS/$2.java" "$BROKERS" "${@:3}"
}

kill_program() {
  end KILL "$PROGRAM_PID"
}

# await COMMAND...: as wait_until, but it fails at once if the program has ended.
await() {
  wait_until succeeds_or_program_ended "$@"
  kill -0 "$PROGRAM_PID" 2>/dev/null || fail "the program ended before: $*"
}

succeeds_or_program_ended() {
  "$@" || ! kill -0 "$PROGRAM_PID" 2>/dev/null
}

# tell LINE: and waits for a line in answer.
tell() {
  local before
  before=$(wc -l <answers)
  echo "$1" 1<>commands
  await has_lines answers $((before + 1))
}

# feed FIRST LAST: writes these numbers to the topic `in`, among aborted records.
feed() {
  install_python_clients
  "$PYTHON" -B "$PROGRAMS/feed.py" "$BROKERS" "$@"
}

# records TOPIC [FORMAT [ISOLATION]]: kcat reads them, so that no code of klog's judges klog.
records() {
  kcat -b "$BROKERS" -C -t "$1" -e -q -f "${2:-%k %s}\n" -X "isolation.level=read_${3:-committed}" \
    -X fetch.wait.max.ms=10
}

# has_committed TOPIC N: at least N.
has_committed() {
  (($(records "$1" 2>/dev/null | wc -l) >= $2))
}

# has_written TOPIC N: at least N, with those of open and aborted transactions.
has_written() {
  (($(records "$1" %o uncommitted 2>/dev/null | wc -l) >= $2))
}

# assert_processed TOPIC LAST: it has each fed record up to LAST once, with the value in capitals, and no other.
assert_processed() {
  await has_committed "$1" "$2"
  assert_equal "$(records "$1" | sort -n)" "$(seq "$2" | sed 's/.*/& VALUE-&/')"
}

# has_read_all GROUP TOPIC: the group has offsets for all three partitions, and no record lies at or after them.
has_read_all() {
  klog-group export "kafka://$BROKERS" "$1" 2>/dev/null | grep "^$2," >offsets &&
    has_lines offsets 3 &&
    records "$2" %t,%p,%o | awk -F , 'NR == FNR { next_of[$2] = $3; next } $3 >= next_of[$2] { exit 1 }' offsets -
}
