#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct OffsetDeleteResponse {
  KafkaError error = KafkaError::none;
  int32_t throttle_ms = 0;
  ByTopic<PartitionOutcome> topics = {};

  void describe(Wire& wire) {
    wire(error);
    wire(throttle_ms);
    wire(topics);
  }
};

struct OffsetDeleteRequest {
  static constexpr Api api{47, "OffsetDelete", {0, 0}, never_flexible};
  using Response = OffsetDeleteResponse;

  std::string group = {};
  ByTopic<int32_t> topics = {};

  void describe(Wire& wire) {
    wire(group);
    wire(topics);
  }
};

}  // namespace klog
