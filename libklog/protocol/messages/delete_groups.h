#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct DeleteGroupsResponse {
  struct Group {
    std::string group = {};
    KafkaError error = KafkaError::none;

    void describe(Wire& wire) {
      wire(group);
      wire(error);
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Group> groups = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(groups);
  }
};

struct DeleteGroupsRequest {
  static constexpr Api api{42, "DeleteGroups", {0, 2}, 2};
  using Response = DeleteGroupsResponse;

  std::vector<std::string> groups = {};

  void describe(Wire& wire) { wire(groups); }
};

}  // namespace klog
