#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct DeleteRecordsResponse {
  struct Partition {
    int32_t partition = 0;
    Offset log_start{-1};
    KafkaError error = KafkaError::none;

    void describe(Wire& wire) {
      wire(partition);
      wire(log_start);
      wire(error);
    }
  };

  int32_t throttle_ms = 0;
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(topics);
  }
};

struct DeleteRecordsRequest {
  static constexpr Api api{21, "DeleteRecords", {0, 2}, 2};
  using Response = DeleteRecordsResponse;

  struct Partition {
    int32_t partition = 0;
    Offset before{-1};  ///< -1 is the high watermark.

    void describe(Wire& wire) {
      wire(partition);
      wire(before);
    }
  };

  ByTopic<Partition> topics = {};
  int32_t timeout_ms = 60000;

  void describe(Wire& wire) {
    wire(topics);
    wire(timeout_ms);
  }
};

}  // namespace klog
