#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct SyncGroupResponse {
  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::optional<std::string> protocol_type = {};
  std::optional<std::string> protocol = {};
  Blob assignment = {};

  void describe(Wire& wire) {
    wire(throttle_ms, since(1));
    wire(error);
    wire(protocol_type, since(5));
    wire(protocol, since(5));
    wire(assignment);
  }
};

struct SyncGroupRequest {
  static constexpr Api api{14, "SyncGroup", {0, 5}, 4};
  using Response = SyncGroupResponse;

  struct Assignment {
    std::string member_id = {};
    Blob assignment = {};

    void describe(Wire& wire) {
      wire(member_id);
      wire(assignment);
    }
  };

  std::string group = {};
  int32_t generation = 0;
  std::string member_id = {};
  std::optional<std::string> instance_id = {};
  std::optional<std::string> protocol_type = {};
  std::optional<std::string> protocol = {};
  std::vector<Assignment> assignments = {};

  void describe(Wire& wire) {
    wire(group);
    wire(generation);
    wire(member_id);
    wire(instance_id, since(3));
    wire(protocol_type, since(5));
    wire(protocol, since(5));
    wire(assignments);
  }
};

}  // namespace klog
