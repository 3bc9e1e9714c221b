#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct JoinGroupResponse {
  struct Member {
    std::string id = {};
    std::optional<std::string> instance_id = {};
    Blob metadata = {};

    void describe(Wire& wire) {
      wire(id);
      wire(instance_id, since(5));
      wire(metadata);
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  int32_t generation = -1;
  std::optional<std::string> protocol_type = {};
  std::string protocol = {};
  std::string leader = {};
  bool skip_assignment = false;
  std::string member_id = {};
  std::vector<Member> members = {};

  void describe(Wire& wire) {
    wire(throttle_ms, since(2));
    wire(error);
    wire(generation);
    wire(protocol_type, since(7));
    wire(protocol, until(6));
    auto protocol_or_null = protocol.empty() ? std::nullopt : std::optional(protocol);
    wire(protocol_or_null, since(7));
    if (protocol_or_null) protocol = *protocol_or_null;
    wire(leader);
    wire(skip_assignment, since(9));
    wire(member_id);
    wire(members);
  }
};

struct JoinGroupRequest {
  static constexpr Api api{11, "JoinGroup", {0, 9}, 6};
  using Response = JoinGroupResponse;

  struct Protocol {
    std::string name = {};
    Blob metadata = {};

    void describe(Wire& wire) {
      wire(name);
      wire(metadata);
    }
  };

  std::string group = {};
  int32_t session_timeout_ms = 0;
  int32_t rebalance_timeout_ms = -1;
  std::string member_id = {};
  std::optional<std::string> instance_id = {};
  std::string protocol_type = {};
  std::vector<Protocol> protocols = {};
  std::optional<std::string> reason = {};

  void describe(Wire& wire) {
    wire(group);
    wire(session_timeout_ms);
    wire(rebalance_timeout_ms, since(1));
    wire(member_id);
    wire(instance_id, since(5));
    wire(protocol_type);
    wire(protocols);
    wire(reason, since(8));
  }
};

}  // namespace klog
