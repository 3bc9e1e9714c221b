#pragma once

#include "libklog/protocol/api.h"

namespace klog {

struct TxnOffsetCommitResponse {
  int32_t throttle_ms = 0;
  ByTopic<PartitionOutcome> topics = {};

  void describe(Wire& wire) {
    wire(throttle_ms);
    wire(topics);
  }
};

struct TxnOffsetCommitRequest {
  static constexpr Api api{28, "TxnOffsetCommit", {0, 5}, 3};
  using Response = TxnOffsetCommitResponse;
  /// From this version on, the request adds the group's partition to the transaction.
  static constexpr int16_t first_transaction_v2_version = 5;

  struct Partition {
    int32_t partition = 0;
    Offset offset{-1};
    LeaderEpoch leader_epoch{-1};
    std::optional<std::string> metadata = {};

    void describe(Wire& wire) {
      wire(partition);
      wire(offset);
      wire(leader_epoch, since(2));
      wire(metadata);
    }
  };

  std::string transactional_id = {};
  std::string group = {};
  int64_t producer_id = -1;
  int16_t epoch = -1;
  int32_t generation = -1;
  std::string member_id = {};
  std::optional<std::string> instance_id = {};
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire(transactional_id);
    wire(group);
    wire(producer_id);
    wire(epoch);
    wire(generation, since(3));
    wire(member_id, since(3));
    wire(instance_id, since(3));
    wire(topics);
  }
};

}  // namespace klog
