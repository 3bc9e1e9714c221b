#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct OffsetFetchResponse {
  struct Partition {
    int32_t partition = 0;
    Offset offset{-1};
    LeaderEpoch leader_epoch{-1};
    std::string metadata = {};
    KafkaError error = KafkaError::none;

    void describe(Wire& wire) {
      wire(partition);
      wire(offset);
      wire(leader_epoch, since(5));
      wire(metadata);
      wire(error);
    }
  };

  struct Group {
    std::string group = {};
    ByTopic<Partition> topics = {};
    KafkaError error = KafkaError::none;

    void describe(Wire& wire) {
      wire(group);
      wire(topics);
      wire(error);
    }
  };

  int32_t throttle_ms = 0;
  ByTopic<Partition> topics = {};
  KafkaError error = KafkaError::none;
  std::vector<Group> groups = {};

  void describe(Wire& wire) {
    wire.name_topics_by_id(since(10));
    wire(throttle_ms, since(3));
    wire(topics, until(7));
    wire(error, {2, 7});
    wire(groups, since(8));
  }
};

struct OffsetFetchRequest {
  static constexpr Api api{9, "OffsetFetch", {1, 10}, 6};
  using Response = OffsetFetchResponse;
  static constexpr int16_t first_version_by_id = 10;

  struct Group {
    std::string group = {};
    std::optional<std::string> member_id = {};
    int32_t member_epoch = -1;
    std::optional<ByTopic<int32_t>> topics = {};

    void describe(Wire& wire) {
      wire(group);
      wire(member_id, since(9));
      wire(member_epoch, since(9));
      wire(topics);
    }
  };

  std::string group = {};
  std::optional<ByTopic<int32_t>> topics = {};  ///< Null asks for all.
  std::vector<Group> groups = {};
  bool requires_stable = false;

  void describe(Wire& wire) {
    wire.name_topics_by_id(since(first_version_by_id));
    wire(group, until(7));
    wire(topics, until(7));
    wire(groups, since(8));
    wire(requires_stable, since(7));
  }
};

}  // namespace klog
