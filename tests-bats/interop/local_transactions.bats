#!/usr/bin/env bats
# Kafka on a directory in which writers on a path have committed, aborted and been killed.

load kafka
load ../dead_writers

committed_in_kafka() {
  kcat -C -b "$KAFKA_ADDRESS" -t t -e -q -X isolation.level=read_committed -f '%o %s\n'
}

kafka_agrees() {
  [[ $(committed_in_kafka) == "$(<by-klog)" ]]
}

@test "Kafka ends the transactions of killed writers as klog has read them" {
  start_kafka
  kcat -P -b "$KAFKA_ADDRESS" -t t -X transactional.id=own <<<by-kafka
  stop_kafka

  klog-append kafka/data/t --atomic <<<committed
  halt_atomic undecided KILL kafka/data/t
  klog-append kafka/data/t --atomic <<<after-an-abort
  halt_atomic undecided STOP kafka/data/t
  local stopped=$halted tracer=$halted_tracer
  # The second slot gets its first writer here, whose extra syncs would throw halt_atomic off.
  klog-append kafka/data/t --atomic <<<behind
  halt_atomic decided KILL kafka/data/t
  kill -KILL "$stopped"
  wait "$tracer" || true
  has_markers 5 kafka/data/t-0
  klog-read kafka/data/t -F '%o %s\n' >by-klog
  assert_equal "$(cut -d ' ' -f 2 by-klog | xargs)" 'by-kafka committed after-an-abort behind x1 x2 x3 x4'

  start_kafka transaction.abort.timed.out.transaction.cleanup.interval.ms=100
  wait_until kafka_agrees
  stop_kafka
  has_markers 7 kafka/data/t-0
  klog-append kafka/data/t --atomic <<<again
  assert_equal "$(klog-read kafka/data/t | xargs)" 'by-kafka committed after-an-abort behind x1 x2 x3 x4 again'
}
