#pragma once

#include "libklog/protocol/api.h"

namespace klog {

/// The partition with which a page of DescribeTopicPartitions begins.
struct PageCursor {
  std::string topic = {};
  int32_t partition = 0;

  void describe(Wire& wire) {
    wire(topic);
    wire(partition);
  }
};

struct DescribeTopicPartitionsResponse {
  struct Partition {
    KafkaError error = KafkaError::none;
    int32_t partition = 0;
    int32_t leader = -1;
    LeaderEpoch leader_epoch{-1};
    std::vector<int32_t> replicas = {};
    std::vector<int32_t> in_sync = {};
    // These two may be null, which is read as empty. Java's client fails on a null.
    std::vector<int32_t> eligible = {};
    std::vector<int32_t> last_eligible = {};
    std::vector<int32_t> offline = {};

    void describe(Wire& wire) {
      wire(error);
      wire(partition);
      wire(leader);
      wire(leader_epoch);
      wire(replicas);
      wire(in_sync);
      wire(eligible);
      wire(last_eligible);
      wire(offline);
    }
  };

  struct Topic {
    KafkaError error = KafkaError::none;
    std::string name = {};
    Uuid id = {};
    bool is_internal = false;
    std::vector<Partition> partitions = {};
    int32_t operations = operations_not_asked;

    void describe(Wire& wire) {
      wire(error);
      wire(name);
      wire(id);
      wire(is_internal);
      wire(partitions);
      wire(operations);
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Topic> topics = {};
  std::optional<PageCursor> next = {};  ///< Null on the last page.

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(topics);
    wire(next);
  }
};

struct DescribeTopicPartitionsRequest {
  static constexpr Api api{75, "DescribeTopicPartitions", {0, 0}, 0};
  using Response = DescribeTopicPartitionsResponse;

  struct Topic {
    std::string name = {};

    void describe(Wire& wire) { wire(name); }
  };

  std::vector<Topic> topics = {};  ///< Empty asks for all.
  int32_t max_partitions = 2000;
  std::optional<PageCursor> cursor = {};

  void describe(Wire& wire) {
    wire(topics);
    wire(max_partitions);
    wire(cursor);
  }
};

}  // namespace klog
