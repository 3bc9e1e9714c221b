#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct OffsetForLeaderEpochResponse {
  struct Partition {
    KafkaError error = KafkaError::none;
    int32_t partition = 0;
    LeaderEpoch leader_epoch{-1};
    Offset end{-1};

    void describe(Wire& wire) {
      wire(error);
      wire(partition);
      wire(leader_epoch);
      wire(end);
    }
  };

  int32_t throttle_ms = 0;
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(topics);
  }
};

struct OffsetForLeaderEpochRequest {
  static constexpr Api api{23, "OffsetForLeaderEpoch", {2, 4}, 4};
  using Response = OffsetForLeaderEpochResponse;

  struct Partition {
    int32_t partition = 0;
    LeaderEpoch current_leader_epoch{-1};
    LeaderEpoch leader_epoch{-1};

    void describe(Wire& wire) {
      wire(partition);
      wire(current_leader_epoch);
      wire(leader_epoch);
    }
  };

  int32_t replica_id = -2;
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire(replica_id, since(3));
    wire(topics);
  }
};

}  // namespace klog
