#pragma once

#include "libklog/protocol/api.h"
#include "libklog/protocol/setting_kinds.h"

namespace klog {

struct CreateTopicsResponse {
  struct Setting {
    std::string name = {};
    std::optional<std::string> value = {};
    bool is_read_only = false;
    SettingSource source = SettingSource::built_in;
    bool is_sensitive = false;

    void describe(Wire& wire) {
      wire(name);
      wire(value);
      wire(is_read_only);
      wire(source);
      wire(is_sensitive);
    }
  };

  struct Topic {
    std::string name = {};
    Uuid id = {};
    KafkaError error = KafkaError::none;
    std::optional<std::string> message = {};
    int32_t partitions = -1;
    int16_t replicas = -1;
    std::optional<std::vector<Setting>> settings = {};

    void describe(Wire& wire) {
      wire(name);
      wire(id, since(7));
      wire(error);
      wire(message, since(1));
      wire(partitions, since(5));
      wire(replicas, since(5));
      wire(settings, since(5));
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Topic> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms, since(2));
    wire(topics);
  }
};

struct CreateTopicsRequest {
  static constexpr Api api{19, "CreateTopics", {0, 7}, 5};
  using Response = CreateTopicsResponse;

  struct Placement {
    int32_t partition = 0;
    std::vector<int32_t> brokers = {};

    void describe(Wire& wire) {
      wire(partition);
      wire(brokers);
    }
  };

  struct Setting {
    std::string name = {};
    std::optional<std::string> value = {};

    void describe(Wire& wire) {
      wire(name);
      wire(value);
    }
  };

  struct Topic {
    std::string name = {};
    int32_t partitions = -1;
    int16_t replicas = -1;
    std::vector<Placement> placements = {};
    std::vector<Setting> settings = {};

    void describe(Wire& wire) {
      wire(name);
      wire(partitions);
      wire(replicas);
      wire(placements);
      wire(settings);
    }
  };

  std::vector<Topic> topics = {};
  int32_t timeout_ms = 60000;
  bool validate_only = false;

  void describe(Wire& wire) {
    wire(topics);
    wire(timeout_ms);
    wire(validate_only, since(1));
  }
};

}  // namespace klog
