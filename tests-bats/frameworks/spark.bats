#!/usr/bin/env bats
# Spark Structured Streaming reads and writes topics, and goes on from its checkpoint.

load servers

copy_in_two_queries() {
  create in out
  start_framework spark SparkJob
  feed 1 300
  tell run
  assert_processed out 300
  feed 301 500
  tell run
  assert_processed out 500
  assert_equal "$(xargs <answers)" '300 200'
  assert_equal "$(records out '%p %k %h' | sort -s -k 1,1)" "$(records in '%p %k %h' | sort -s -k 1,1)"
}

@test "Spark on Kafka" {
  use_kafka
  copy_in_two_queries
}

@test "Spark on klog" {
  use_klog
  copy_in_two_queries
}
