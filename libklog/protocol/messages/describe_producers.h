#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct DescribeProducersResponse {
  struct Producer {
    int64_t producer_id = -1;
    int32_t epoch = -1;
    int32_t last_sequence = -1;
    Timestamp last_timestamp = no_timestamp;
    int32_t coordinator_epoch = -1;
    Offset transaction_start{-1};  ///< The first offset of the producer's open transaction, or -1.

    void describe(Wire& wire) {
      wire(producer_id);
      wire(epoch);
      wire(last_sequence);
      wire(last_timestamp);
      wire(coordinator_epoch);
      wire(transaction_start);
    }
  };

  struct Partition {
    int32_t partition = 0;
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};
    std::vector<Producer> producers = {};

    void describe(Wire& wire) {
      wire(partition);
      wire(error);
      wire(message);
      wire(producers);
    }
  };

  int32_t throttle_ms = 0;
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(topics);
  }
};

struct DescribeProducersRequest {
  static constexpr Api api{61, "DescribeProducers", {0, 0}, 0};
  using Response = DescribeProducersResponse;

  ByTopic<int32_t> topics = {};

  void describe(Wire& wire) { wire(topics); }
};

}  // namespace klog
