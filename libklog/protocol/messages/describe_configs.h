#pragma once

#include "libklog/protocol/api.h"
#include "libklog/protocol/setting_kinds.h"

namespace klog {

struct DescribeConfigsResponse {
  struct Synonym {
    std::string name = {};
    std::optional<std::string> value = {};
    SettingSource source = SettingSource::built_in;

    void describe(Wire& wire) {
      wire(name);
      wire(value);
      wire(source);
    }
  };

  struct Setting {
    std::string name = {};
    std::optional<std::string> value = {};
    bool is_read_only = false;
    SettingSource source = SettingSource::built_in;
    bool is_sensitive = false;
    std::vector<Synonym> synonyms = {};
    int8_t type = 0;
    std::optional<std::string> documentation = {};

    void describe(Wire& wire) {
      wire(name);
      wire(value);
      wire(is_read_only);
      wire(source);
      wire(is_sensitive);
      wire(synonyms);
      wire(type, since(3));
      wire(documentation, since(3));
    }
  };

  struct Resource {
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};
    ResourceType type = ResourceType::topic;
    std::string name = {};
    std::vector<Setting> settings = {};

    void describe(Wire& wire) {
      wire(error);
      wire(message);
      wire(type);
      wire(name);
      wire(settings);
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Resource> resources = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(resources);
  }
};

struct DescribeConfigsRequest {
  static constexpr Api api{32, "DescribeConfigs", {1, 4}, 4};
  using Response = DescribeConfigsResponse;

  struct Resource {
    ResourceType type = ResourceType::topic;
    std::string name = {};
    std::optional<std::vector<std::string>> names = {};  ///< Null asks for all.

    void describe(Wire& wire) {
      wire(type);
      wire(name);
      wire(names);
    }
  };

  std::vector<Resource> resources = {};
  bool wants_synonyms = false;
  bool wants_documentation = false;

  void describe(Wire& wire) {
    wire(resources);
    wire(wants_synonyms);
    wire(wants_documentation, since(3));
  }
};

}  // namespace klog
