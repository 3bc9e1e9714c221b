#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct AlterPartitionReassignmentsResponse {
  int32_t throttle_ms = 0;
  bool allows_other_count = true;
  KafkaError error = KafkaError::none;
  std::optional<std::string> message = {};
  ByTopic<ExplainedOutcome> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(allows_other_count, since(1));
    wire(error);
    wire(message);
    wire(topics);
  }
};

struct AlterPartitionReassignmentsRequest {
  static constexpr Api api{45, "AlterPartitionReassignments", {0, 1}, 0};
  using Response = AlterPartitionReassignmentsResponse;

  struct Partition {
    int32_t partition = 0;
    std::optional<std::vector<int32_t>> replicas = {};  ///< Null cancels the partition's move.

    void describe(Wire& wire) {
      wire(partition);
      wire(replicas);
    }
  };

  int32_t timeout_ms = 60000;
  bool allows_other_count = true;  ///< Whether a partition's number of replicas may change.
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire(timeout_ms);
    wire(allows_other_count, since(1));
    wire(topics);
  }
};

}  // namespace klog
