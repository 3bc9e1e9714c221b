#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct LeaveGroupResponse {
  struct Member {
    std::string id = {};
    std::optional<std::string> instance_id = {};
    KafkaError error = KafkaError::none;

    void describe(Wire& wire) {
      wire(id);
      wire(instance_id);
      wire(error);
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::vector<Member> members = {};

  void describe(Wire& wire) {
    wire(throttle_ms, since(1));
    wire(error);
    wire(members, since(3));
  }
};

struct LeaveGroupRequest {
  static constexpr Api api{13, "LeaveGroup", {0, 5}, 4};
  using Response = LeaveGroupResponse;

  struct Member {
    std::string id = {};
    std::optional<std::string> instance_id = {};
    std::optional<std::string> reason = {};

    void describe(Wire& wire) {
      wire(id);
      wire(instance_id);
      wire(reason, since(5));
    }
  };

  std::string group = {};
  std::string member_id = {};
  std::vector<Member> members = {};

  void describe(Wire& wire) {
    wire(group);
    wire(member_id, until(2));
    wire(members, since(3));
  }
};

}  // namespace klog
