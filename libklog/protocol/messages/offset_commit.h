#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct OffsetCommitResponse {
  int32_t throttle_ms = 0;
  ByTopic<PartitionOutcome> topics = {};

  void describe(Wire& wire) {
    wire.name_topics_by_id(since(10));
    wire(throttle_ms, since(3));
    wire(topics);
  }
};

struct OffsetCommitRequest {
  static constexpr Api api{8, "OffsetCommit", {2, 10}, 8};
  using Response = OffsetCommitResponse;
  static constexpr int16_t first_version_with_member_epochs = 9;
  static constexpr int16_t first_version_by_id = 10;

  struct Partition {
    int32_t partition = 0;
    Offset offset{-1};
    LeaderEpoch leader_epoch{-1};
    std::optional<std::string> metadata = {};

    void describe(Wire& wire) {
      wire(partition);
      wire(offset);
      wire(leader_epoch, since(6));
      wire(metadata);
    }
  };

  std::string group = {};
  int32_t generation = -1;
  std::string member_id = {};
  std::optional<std::string> instance_id = {};
  int64_t retention_ms = -1;
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire.name_topics_by_id(since(first_version_by_id));
    wire(group);
    wire(generation);
    wire(member_id);
    wire(instance_id, since(7));
    wire(retention_ms, until(4));
    wire(topics);
  }
};

}  // namespace klog
