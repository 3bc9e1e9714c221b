#pragma once

#include "libklog/protocol/api.h"
#include "libklog/protocol/messages/alter_configs.h"

namespace klog {

struct IncrementalAlterConfigsRequest {
  static constexpr Api api{44, "IncrementalAlterConfigs", {0, 1}, 1};
  using Response = AlterConfigsResponse;

  enum class Operation : int8_t { set = 0, remove = 1, append = 2, subtract = 3 };

  struct Change {
    std::string name = {};
    Operation operation = Operation::set;
    std::optional<std::string> value = {};

    void describe(Wire& wire) {
      wire(name);
      wire(operation);
      wire(value);
    }
  };

  struct Resource {
    ResourceType type = ResourceType::topic;
    std::string name = {};
    std::vector<Change> changes = {};

    void describe(Wire& wire) {
      wire(type);
      wire(name);
      wire(changes);
    }
  };

  std::vector<Resource> resources = {};
  bool validate_only = false;

  void describe(Wire& wire) {
    wire(resources);
    wire(validate_only);
  }
};

}  // namespace klog
