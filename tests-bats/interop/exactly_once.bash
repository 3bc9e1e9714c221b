# Kafka Streams with exactly_once_v2, on the topics of PLACE and the brokers of BROKERS. Load it after `clients`.

# start_streams STATE_DIRECTORY [NAME=VALUE...]: a word count that writes each step of each count. Sets STREAMS_PID.
start_streams() {
  background "$KLOG_ROOT/scripts/kafka" java "$CLIENTS/WordCount.java" "$BROKERS" "$PWD/$1" \
    processing.guarantee=exactly_once_v2 statestore.cache.max.bytes=0 transaction.timeout.ms=600000 \
    {retry,reconnect}.backoff.max.ms=200 "${@:2}"
  # shellcheck disable=SC2034 # For the tests.
  STREAMS_PID=$!
}

# feed_words: a line for each number of count_until_stopped, which is one of ten words.
feed_words() {
  count_until_stopped | sed -u 's/.*\(.\)$/w\1/' | klog-append "$PLACE/lines" --linger 1ms
}

# has_records TOPIC N: at least so many are committed.
has_records() {
  (($(klog-read "$PLACE/$1" 2>/dev/null | wc -l) >= $2))
}

# await_more TOPIC: until more is committed than now.
await_more() {
  KLOG_TEST_DEADLINE_SECONDS=180 wait_until has_records "$1" $(($(klog-read "$PLACE/$1" 2>/dev/null | wc -l) + 200))
}

# assert_counted_once: after feed_words has ended, each word's count has gone up by one at a time, to its total.
assert_counted_once() {
  local word
  KLOG_TEST_DEADLINE_SECONDS=180 wait_until has_records counts "$(<sent)"
  assert_equal "$(klog-read "$PLACE/counts" -K ' ' | sort -s -k 1,1)" \
    "$(for word in w{0..9}; do seq -f "$word %.0f" $(($(<sent) / 10)); done)"
}
