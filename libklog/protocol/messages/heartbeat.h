#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct HeartbeatResponse {
  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;

  void describe(Wire& wire) {
    wire(throttle_ms, since(1));
    wire(error);
  }
};

struct HeartbeatRequest {
  static constexpr Api api{12, "Heartbeat", {0, 4}, 4};
  using Response = HeartbeatResponse;

  std::string group = {};
  int32_t generation = 0;
  std::string member_id = {};
  std::optional<std::string> instance_id = {};

  void describe(Wire& wire) {
    wire(group);
    wire(generation);
    wire(member_id);
    wire(instance_id, since(3));
  }
};

}  // namespace klog
