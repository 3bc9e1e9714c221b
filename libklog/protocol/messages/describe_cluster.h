#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct DescribeClusterResponse {
  struct Broker {
    int32_t id = 0;
    std::string host = {};
    int32_t port = 0;
    std::optional<std::string> rack = {};
    bool is_fenced = false;

    void describe(Wire& wire) {
      wire(id);
      wire(host);
      wire(port);
      wire(rack);
      wire(is_fenced, since(2));
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::optional<std::string> message = {};
  int8_t endpoint_type = 1;
  std::string cluster_id = {};
  int32_t controller = -1;
  std::vector<Broker> brokers = {};
  int32_t operations = operations_not_asked;

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
    wire(message);
    wire(endpoint_type, since(1));
    wire(cluster_id);
    wire(controller);
    wire(brokers);
    wire(operations);
  }
};

struct DescribeClusterRequest {
  static constexpr Api api{60, "DescribeCluster", {0, 2}, 0};
  using Response = DescribeClusterResponse;

  bool wants_operations = false;
  int8_t endpoint_type = 1;  ///< 1 for brokers, 2 for controllers.
  bool wants_fenced = false;

  void describe(Wire& wire) {
    wire(wants_operations);
    wire(endpoint_type, since(1));
    wire(wants_fenced, since(2));
  }
};

}  // namespace klog
