#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct ConsumerGroupDescribeResponse {
  struct Topic {
    Uuid id = {};
    std::string name = {};
    std::vector<int32_t> partitions = {};

    void describe(Wire& wire) {
      wire(id);
      wire(name);
      wire(partitions);
    }
  };

  struct Assignment {
    std::vector<Topic> topics = {};

    void describe(Wire& wire) { wire(topics); }
  };

  enum class MemberType : int8_t { unknown = -1, classic = 0, consumer = 1 };

  struct Member {
    std::string id = {};
    std::optional<std::string> instance_id = {};
    std::optional<std::string> rack = {};
    int32_t epoch = 0;
    std::string client_id = {};
    std::string client_host = {};
    std::vector<std::string> topics = {};
    std::optional<std::string> pattern = {};
    Assignment assignment = {};
    Assignment target = {};
    MemberType type = MemberType::unknown;

    void describe(Wire& wire) {
      wire(id);
      wire(instance_id);
      wire(rack);
      wire(epoch);
      wire(client_id);
      wire(client_host);
      wire(topics);
      wire(pattern);
      wire(assignment);
      wire(target);
      wire(type, since(1));
    }
  };

  struct Group {
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};
    std::string group = {};
    std::string state = {};
    int32_t epoch = 0;
    int32_t target_epoch = 0;
    std::string assignor = {};
    std::vector<Member> members = {};
    int32_t operations = operations_not_asked;

    void describe(Wire& wire) {
      wire(error);
      wire(message);
      wire(group);
      wire(state);
      wire(epoch);
      wire(target_epoch);
      wire(assignor);
      wire(members);
      wire(operations);
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Group> groups = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(groups);
  }
};

struct ConsumerGroupDescribeRequest {
  static constexpr Api api{69, "ConsumerGroupDescribe", {0, 1}, 0};
  using Response = ConsumerGroupDescribeResponse;

  std::vector<std::string> groups = {};
  bool wants_operations = false;

  void describe(Wire& wire) {
    wire(groups);
    wire(wants_operations);
  }
};

}  // namespace klog
