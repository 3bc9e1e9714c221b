#pragma once

#include "libklog/protocol/api.h"

// klog's own requests, by which the brokers of a cluster end transactions.

namespace klog {

struct WriteMarkersResponse {
  KafkaError error = KafkaError::none;
  ByTopic<PartitionOutcome> topics = {};

  void describe(Wire& wire) {
    wire(error);
    wire(topics);
  }
};

/// Asks a leader for the markers of one transaction. Unlike Kafka's WriteTxnMarkers, it lets the leader tell
/// an attempt that comes late, and that would end the producer's next transaction.
struct WriteMarkersRequest {
  static constexpr Api api{10010, "WriteMarkers", {0, 0}, 0};
  using Response = WriteMarkersResponse;

  struct Partition {
    int32_t partition = 0;
    LeaderEpoch leader_epoch{-1};

    void describe(Wire& wire) {
      wire(partition);
      wire(leader_epoch);
    }
  };

  int64_t producer_id = -1;
  int16_t epoch = -1;
  bool commits = false;
  bool has_bumped_epoch = false;  ///< The transaction's batches have an older epoch than the marker.
  LeaderEpoch coordinator_epoch{0};
  int64_t attempt = 0;       ///< Rises with each request of a coordinator.
  bool is_repeated = false;  ///< An earlier attempt may still be on its way.
  int32_t timeout_ms = 0;
  ByTopic<Partition> topics = {};

  void describe(Wire& wire) {
    wire(producer_id);
    wire(epoch);
    wire(commits);
    wire(has_bumped_epoch);
    wire(coordinator_epoch);
    wire(attempt);
    wire(is_repeated);
    wire(timeout_ms);
    wire(topics);
  }
};

/// A partition in which a producer has a transaction open.
struct ProducerInPartition {
  int64_t producer_id = -1;
  std::string topic = {};
  int32_t partition = 0;

  void describe(Wire& wire) {
    wire(producer_id);
    wire(topic);
    wire(partition);
  }

  auto operator<=>(const ProducerInPartition&) const = default;
};

struct FindTransactionsResponse {
  KafkaError error = KafkaError::none;
  std::vector<ProducerInPartition> known = {};

  void describe(Wire& wire) {
    wire(error);
    wire(known);
  }
};

/// Asks which of some open transactions will get a marker from a broker's coordinators. The broker answers
/// without an error only if it has proof that it leads all of `state_partitions`.
struct FindTransactionsRequest {
  static constexpr Api api{10011, "FindTransactions", {0, 0}, 0};
  using Response = FindTransactionsResponse;

  std::vector<int32_t> state_partitions = {};  ///< Of __transaction_state.
  std::vector<ProducerInPartition> open = {};

  void describe(Wire& wire) {
    wire(state_partitions);
    wire(open);
  }
};

}  // namespace klog
