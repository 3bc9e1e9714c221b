#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct ListGroupsResponse {
  struct Group {
    std::string group = {};
    std::string protocol_type = {};
    std::string state = {};
    std::string type = {};

    void describe(Wire& wire) {
      wire(group);
      wire(protocol_type);
      wire(state, since(4));
      wire(type, since(5));
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::vector<Group> groups = {};

  void describe(Wire& wire) {
    wire(throttle_ms, since(1));
    wire(error);
    wire(groups);
  }
};

struct ListGroupsRequest {
  static constexpr Api api{16, "ListGroups", {0, 5}, 3};
  using Response = ListGroupsResponse;

  std::vector<std::string> states = {};
  std::vector<std::string> types = {};

  void describe(Wire& wire) {
    wire(states, since(4));
    wire(types, since(5));
  }
};

}  // namespace klog
