#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct FindCoordinatorResponse {
  struct Coordinator {
    std::string key = {};
    int32_t node = -1;
    std::string host = {};
    int32_t port = -1;
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};

    void describe(Wire& wire) {
      wire(key);
      wire(node);
      wire(host);
      wire(port);
      wire(error);
      wire(message);
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::optional<std::string> message = {};
  int32_t node = -1;
  std::string host = {};
  int32_t port = -1;
  std::vector<Coordinator> coordinators = {};

  void describe(Wire& wire) {
    wire(throttle_ms, since(1));
    wire(error, until(3));
    wire(message, {1, 3});
    wire(node, until(3));
    wire(host, until(3));
    wire(port, until(3));
    wire(coordinators, since(4));
  }
};

struct FindCoordinatorRequest {
  static constexpr Api api{10, "FindCoordinator", {0, 6}, 3};
  using Response = FindCoordinatorResponse;
  static constexpr int8_t group_key = 0;
  static constexpr int8_t transaction_key = 1;

  std::string key = {};
  int8_t key_type = group_key;
  std::vector<std::string> keys = {};

  void describe(Wire& wire) {
    wire(key, until(3));
    wire(key_type, since(1));
    wire(keys, since(4));
  }
};

}  // namespace klog
