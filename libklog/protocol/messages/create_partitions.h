#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct CreatePartitionsResponse {
  struct Topic {
    std::string name = {};
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};

    void describe(Wire& wire) {
      wire(name);
      wire(error);
      wire(message);
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Topic> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(topics);
  }
};

struct CreatePartitionsRequest {
  static constexpr Api api{37, "CreatePartitions", {0, 3}, 2};
  using Response = CreatePartitionsResponse;

  struct Placement {
    std::vector<int32_t> brokers = {};

    void describe(Wire& wire) { wire(brokers); }
  };

  struct Topic {
    std::string name = {};
    int32_t count = 0;
    std::optional<std::vector<Placement>> placements = {};

    void describe(Wire& wire) {
      wire(name);
      wire(count);
      wire(placements);
    }
  };

  std::vector<Topic> topics = {};
  int32_t timeout_ms = 60000;
  bool validate_only = false;

  void describe(Wire& wire) {
    wire(topics);
    wire(timeout_ms);
    wire(validate_only);
  }
};

}  // namespace klog
