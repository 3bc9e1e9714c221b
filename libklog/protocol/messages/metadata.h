#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct MetadataResponse {
  struct Broker {
    int32_t id = 0;
    std::string host = {};
    int32_t port = 0;
    std::optional<std::string> rack = {};

    void describe(Wire& wire) {
      wire(id);
      wire(host);
      wire(port);
      wire(rack, since(1));
    }
  };

  struct Partition {
    KafkaError error = KafkaError::none;
    int32_t partition = 0;
    int32_t leader = -1;
    LeaderEpoch leader_epoch{-1};
    std::vector<int32_t> replicas = {};
    std::vector<int32_t> in_sync = {};
    std::vector<int32_t> offline = {};

    void describe(Wire& wire) {
      wire(error);
      wire(partition);
      wire(leader);
      wire(leader_epoch, since(7));
      wire(replicas);
      wire(in_sync);
      wire(offline, since(5));
    }
  };

  struct Topic {
    KafkaError error = KafkaError::none;
    std::optional<std::string> name = {};
    Uuid id = {};
    bool is_internal = false;
    std::vector<Partition> partitions = {};
    int32_t operations = operations_not_asked;

    void describe(Wire& wire) {
      wire(error);
      wire(name);
      wire(id, since(10));
      wire(is_internal, since(1));
      wire(partitions);
      wire(operations, since(8));
    }
  };

  int32_t throttle_ms = 0;
  std::vector<Broker> brokers = {};
  std::optional<std::string> cluster_id = {};
  int32_t controller = -1;
  std::vector<Topic> topics = {};
  int32_t cluster_operations = operations_not_asked;
  KafkaError error = KafkaError::none;  ///< A proxy sends its clients back to their first address with it.

  void describe(Wire& wire) {
    wire(throttle_ms, since(3));
    wire(brokers);
    wire(cluster_id, since(2));
    wire(controller, since(1));
    wire(topics);
    wire(cluster_operations, {8, 10});
    wire(error, since(13));
  }
};

struct MetadataRequest {
  static constexpr Api api{3, "Metadata", {0, 13}, 9};
  using Response = MetadataResponse;

  struct Topic {
    Uuid id = {};
    std::optional<std::string> name = {};

    void describe(Wire& wire) {
      wire(id, since(10));
      wire(name);
    }
  };

  std::optional<std::vector<Topic>> topics =
      {};  ///< Null asks for all, and so does an empty list in version 0.
  bool allow_creation = true;
  bool wants_cluster_operations = false;
  bool wants_topic_operations = false;

  void describe(Wire& wire) {
    wire(topics);
    wire(allow_creation, since(4));
    wire(wants_cluster_operations, {8, 10});
    wire(wants_topic_operations, since(8));
  }
};

}  // namespace klog
