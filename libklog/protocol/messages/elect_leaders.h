#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct ElectLeadersResponse {
  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  ByTopic<ExplainedOutcome> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error, since(1));
    wire(topics);
  }
};

struct ElectLeadersRequest {
  static constexpr Api api{43, "ElectLeaders", {0, 2}, 2};
  using Response = ElectLeadersResponse;

  enum class Type : int8_t { preferred = 0, unclean = 1 };

  Type type = Type::preferred;
  std::optional<ByTopic<int32_t>> topics = {};  ///< Null asks for all.
  int32_t timeout_ms = 60000;

  void describe(Wire& wire) {
    wire(type, since(1));
    wire(topics);
    wire(timeout_ms);
  }
};

}  // namespace klog
