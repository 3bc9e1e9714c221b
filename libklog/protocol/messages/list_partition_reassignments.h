#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct ListPartitionReassignmentsResponse {
  struct Partition {
    int32_t partition = 0;
    std::vector<int32_t> replicas = {};
    std::vector<int32_t> adding = {};
    std::vector<int32_t> removing = {};

    void describe(Wire& wire) {
      wire(partition);
      wire(replicas);
      wire(adding);
      wire(removing);
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::optional<std::string> message = {};
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
    wire(message);
    wire(topics);
  }
};

struct ListPartitionReassignmentsRequest {
  static constexpr Api api{46, "ListPartitionReassignments", {0, 0}, 0};
  using Response = ListPartitionReassignmentsResponse;

  int32_t timeout_ms = 60000;
  std::optional<ByTopic<int32_t>> topics = {};

  void describe(Wire& wire) {
    wire(timeout_ms);
    wire(topics);
  }
};

}  // namespace klog
