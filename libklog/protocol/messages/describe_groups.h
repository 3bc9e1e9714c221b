#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct DescribeGroupsResponse {
  struct Member {
    std::string id = {};
    std::optional<std::string> instance_id = {};
    std::string client_id = {};
    std::string client_host = {};
    Blob metadata = {};
    Blob assignment = {};

    void describe(Wire& wire) {
      wire(id);
      wire(instance_id, since(4));
      wire(client_id);
      wire(client_host);
      wire(metadata);
      wire(assignment);
    }
  };

  struct Group {
    KafkaError error = KafkaError::none;
    std::string group = {};
    std::string state = {};
    std::string protocol_type = {};
    std::string protocol = {};
    std::vector<Member> members = {};
    int32_t operations = operations_not_asked;
    std::optional<std::string> message = {};

    void describe(Wire& wire) {
      wire(error);
      wire(message, since(6));
      wire(group);
      wire(state);
      wire(protocol_type);
      wire(protocol);
      wire(members);
      wire(operations, since(3));
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Group> groups = {};

  void describe(Wire& wire) {
    wire(throttle_ms, since(1));
    wire(groups);
  }
};

struct DescribeGroupsRequest {
  static constexpr Api api{15, "DescribeGroups", {0, 6}, 5};
  using Response = DescribeGroupsResponse;
  /// Before this version, a group that does not exist or is not classic has the state "Dead" and no error.
  static constexpr int16_t first_version_with_not_found = 6;

  std::vector<std::string> groups = {};
  bool wants_operations = false;

  void describe(Wire& wire) {
    wire(groups);
    wire(wants_operations, since(3));
  }
};

}  // namespace klog
