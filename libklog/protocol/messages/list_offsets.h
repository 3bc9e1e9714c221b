#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct ListOffsetsResponse {
  struct Partition {
    int32_t partition = 0;
    KafkaError error = KafkaError::none;
    Timestamp time = no_timestamp;
    Offset offset{-1};
    LeaderEpoch leader_epoch{-1};

    void describe(Wire& wire) {
      wire(partition);
      wire(error);
      wire(time);
      wire(offset);
      wire(leader_epoch, since(4));
    }
  };

  int32_t throttle_ms = 0;
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms, since(2));
    wire(topics);
  }
};

struct ListOffsetsRequest {
  static constexpr Api api{2, "ListOffsets", {1, 10}, 6};
  using Response = ListOffsetsResponse;

  // Times with a meaning of their own.
  static constexpr Timestamp latest = from_epoch_ms(-1);
  static constexpr Timestamp earliest = from_epoch_ms(-2);
  static constexpr Timestamp largest_timestamp = from_epoch_ms(-3);
  static constexpr Timestamp earliest_local = from_epoch_ms(-4);
  static constexpr Timestamp latest_tiered = from_epoch_ms(-5);

  struct Partition {
    int32_t partition = 0;
    LeaderEpoch current_leader_epoch{-1};
    Timestamp time = no_timestamp;

    void describe(Wire& wire) {
      wire(partition);
      wire(current_leader_epoch, since(4));
      wire(time);
    }
  };

  int32_t replica_id = -1;
  bool only_committed = false;
  ByTopic<Partition> topics = {};
  int32_t timeout_ms = 30000;  ///< Only for a look into tiered storage.

  void describe(Wire& wire) {
    wire(replica_id);
    wire(only_committed, since(2));
    wire(topics);
    wire(timeout_ms, since(10));
  }
};

}  // namespace klog
