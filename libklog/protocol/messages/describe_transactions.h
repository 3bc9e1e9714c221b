#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct DescribeTransactionsResponse {
  struct Transaction {
    KafkaError error = KafkaError::none;
    std::string transactional_id = {};
    std::string state = {};  ///< Kafka's name for it, such as "Ongoing" or "CompleteCommit".
    int32_t timeout_ms = 0;
    Timestamp start_time = no_timestamp;
    int64_t producer_id = -1;
    int16_t epoch = -1;
    ByTopic<int32_t> topics = {};  ///< While the transaction ends, the partitions that still lack a marker.

    void describe(Wire& wire) {
      wire(error);
      wire(transactional_id);
      wire(state);
      wire(timeout_ms);
      wire(start_time);
      wire(producer_id);
      wire(epoch);
      wire(topics);
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Transaction> transactions = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(transactions);
  }
};

struct DescribeTransactionsRequest {
  static constexpr Api api{65, "DescribeTransactions", {0, 0}, 0};
  using Response = DescribeTransactionsResponse;

  std::vector<std::string> transactional_ids = {};

  void describe(Wire& wire) { wire(transactional_ids); }
};

}  // namespace klog
