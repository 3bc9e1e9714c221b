# One broker and one JVM of clients for all tests of a file: `load shared_peer`, after `load kafka`.
#
# Sets KAFKA_ADDRESS, and DATA to the broker's log directory.

setup_file() {
  export BATS_NO_PARALLELIZE_WITHIN_FILE=true DATA=$BATS_FILE_TMPDIR/kafka/data KAFKA_ADDRESS
  cd "$BATS_FILE_TMPDIR" || return
  KAFKA_ADDRESS=$(kafka start kafka log.cleaner.backoff.ms=100 log.initial.task.delay.ms=0)
  mkfifo commands answers
  # Opened both ways, a pipe does not end when one test closes it.
  "$KLOG_ROOT/scripts/kafka" java "$BATS_TEST_DIRNAME/Peer.java" "$KAFKA_ADDRESS" <>commands 1<>answers 2>peer.log 3>&- &
  echo "$!" >peer.pid
}

teardown_file() {
  kafka kill "$BATS_FILE_TMPDIR/kafka"
  kill "$(<"$BATS_FILE_TMPDIR/peer.pid")"
}

# peer COMMAND...: see Peer.java.
peer() {
  local answer IFS=$'\t'
  echo "$*" 1<>"$BATS_FILE_TMPDIR/commands"
  read -r -t 120 answer <>"$BATS_FILE_TMPDIR/answers" || fail "no answer: $(<"$BATS_FILE_TMPDIR/peer.log")"
  assert_equal "$answer" ok
}

# send TOPIC PRODUCER WORD COUNT: records with ten keys, whose values begin with WORD.
send() {
  seq "$4" | awk -v word="$3" '{ print "k" $1 % 10 ":" word "-" $1 "-of-a-kind-that-compresses" }' >lines
  peer send "$1" "$2" "$PWD/lines"
}
