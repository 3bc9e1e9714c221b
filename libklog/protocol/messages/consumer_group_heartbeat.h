#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct PartitionsOfTopicId {
  Uuid id = {};
  std::vector<int32_t> partitions = {};

  void describe(Wire& wire) {
    wire(id);
    wire(partitions);
  }
};

struct ConsumerGroupHeartbeatResponse {
  struct Assignment {
    std::vector<PartitionsOfTopicId> topics;

    void describe(Wire& wire) { wire(topics); }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::optional<std::string> message = {};
  std::optional<std::string> member_id = {};
  int32_t member_epoch = 0;
  int32_t heartbeat_interval_ms = 0;
  std::optional<Assignment> assignment = {};  ///< Null if it is as it was.

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
    wire(message);
    wire(member_id);
    wire(member_epoch);
    wire(heartbeat_interval_ms);
    wire(assignment);
  }
};

/// A field that is null or -1 is as it was in the member's last heartbeat.
struct ConsumerGroupHeartbeatRequest {
  static constexpr Api api{68, "ConsumerGroupHeartbeat", {0, 1}, 0};
  using Response = ConsumerGroupHeartbeatResponse;

  std::string group = {};
  std::string member_id = {};  ///< In version 0, a member that joins may leave it to the server.
  int32_t member_epoch = 0;
  std::optional<std::string> instance_id = {};
  std::optional<std::string> rack = {};
  int32_t rebalance_timeout_ms = -1;
  std::optional<std::vector<std::string>> topics = {};
  std::optional<std::string> pattern = {};
  std::optional<std::string> assignor = {};
  std::optional<std::vector<PartitionsOfTopicId>> owned = {};

  void describe(Wire& wire) {
    wire(group);
    wire(member_id);
    wire(member_epoch);
    wire(instance_id);
    wire(rack);
    wire(rebalance_timeout_ms);
    wire(topics);
    wire(pattern, since(1));
    wire(assignor);
    wire(owned);
  }
};

}  // namespace klog
