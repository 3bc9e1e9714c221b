#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct DeleteTopicsResponse {
  struct Topic {
    std::optional<std::string> name = {};
    Uuid id = {};
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};

    void describe(Wire& wire) {
      wire(name);
      wire(id, since(6));
      wire(error);
      wire(message, since(5));
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Topic> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms, since(1));
    wire(topics);
  }
};

struct DeleteTopicsRequest {
  static constexpr Api api{20, "DeleteTopics", {0, 6}, 4};
  using Response = DeleteTopicsResponse;

  struct Topic {
    std::optional<std::string> name = {};
    Uuid id = {};

    void describe(Wire& wire) {
      wire(name);
      wire(id);
    }
  };

  std::vector<Topic> topics = {};
  std::vector<std::string> names = {};
  int32_t timeout_ms = 60000;

  void describe(Wire& wire) {
    wire(topics, since(6));
    wire(names, until(5));
    wire(timeout_ms);
  }
};

}  // namespace klog
