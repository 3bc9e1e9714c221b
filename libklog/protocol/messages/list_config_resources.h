#pragma once

#include "libklog/protocol/api.h"
#include "libklog/protocol/setting_kinds.h"

namespace klog {

struct ListConfigResourcesResponse {
  struct Resource {
    std::string name = {};
    ResourceType type = ResourceType::client_metrics;

    void describe(Wire& wire) {
      wire(name);
      wire(type, since(1));
    }
  };

  int32_t throttle_ms = 0;
  KafkaError error = KafkaError::none;
  std::vector<Resource> resources = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(error);
    wire(resources);
  }
};

struct ListConfigResourcesRequest {
  static constexpr Api api{74, "ListConfigResources", {0, 1}, 0};
  using Response = ListConfigResourcesResponse;

  /// Empty asks for all. Version 0 asks only for the subscriptions to clients' metrics.
  std::vector<ResourceType> types = {};

  void describe(Wire& wire) { wire(types, since(1)); }
};

}  // namespace klog
