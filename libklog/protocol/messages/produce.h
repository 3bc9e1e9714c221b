#pragma once

#include "libklog/protocol/api.h"
#include "libklog/protocol/messages/leader_hint.h"

namespace klog {

struct ProduceResponse {
  static constexpr int16_t first_version_by_id = 13;

  struct RecordError {
    int32_t index = 0;
    std::optional<std::string> message = {};

    void describe(Wire& wire) {
      wire(index);
      wire(message);
    }
  };

  struct Partition {
    int32_t partition = 0;
    KafkaError error = KafkaError::none;
    Offset base_offset{-1};
    Timestamp log_append_time = no_timestamp;
    Offset log_start{-1};
    std::vector<RecordError> record_errors = {};
    std::optional<std::string> message = {};
    std::optional<CurrentLeader> current_leader = {};

    void describe(Wire& wire) {
      wire(partition);
      wire(error);
      wire(base_offset);
      wire(log_append_time, since(2));
      wire(log_start, since(5));
      wire(record_errors, since(8));
      wire(message, since(8));
      wire.tagged(0, current_leader, since(10));
    }
  };

  ByTopic<Partition> topics = {};
  int32_t throttle_ms = 0;
  std::optional<LeaderAddresses> leaders = {};

  void describe(Wire& wire) {
    wire.name_topics_by_id(since(first_version_by_id));
    wire(topics);
    wire(throttle_ms, since(1));
    wire.tagged(0, leaders, since(10));
  }
};

struct ProduceRequest {
  static constexpr Api api{0, "Produce", {0, 13}, 9};
  using Response = ProduceResponse;
  static constexpr int16_t first_version_with_hints = 10;
  static constexpr int16_t first_version_by_id = Response::first_version_by_id;
  /// From this version on, a transactional batch adds its partition to the transaction.
  static constexpr int16_t first_transaction_v2_version = 12;

  struct Partition {
    int32_t partition = 0;
    Records records = {};

    void describe(Wire& wire) {
      wire(partition);
      wire(records);
    }
  };

  std::optional<std::string> transactional_id = {};
  int16_t acks = -1;  ///< 0, 1, or -1 for all.
  int32_t timeout_ms = 0;
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire.name_topics_by_id(since(first_version_by_id));
    wire(transactional_id, since(3));
    wire(acks);
    wire(timeout_ms);
    wire(topics);
  }
};

}  // namespace klog
