#pragma once

#include "libklog/format/transaction_state.h"
#include "libklog/protocol/kafka_error.h"

// What each request does to the state of one transactional id. These functions only make plans. A null state
// stands for an id that is not known.

namespace klog {

/// A producer's id and epoch. The default stands for none.
struct ProducerEpoch {
  int64_t id = -1;
  int16_t epoch = -1;

  bool operator==(const ProducerEpoch&) const = default;
};

/// The protocols for transactions, by their transaction.version. In the second, a write adds its partition,
/// and the end of each transaction raises the producer's epoch.
enum class TransactionProtocol : int16_t { v1 = 0, v2 = 2 };

/// Kafka's state, and what Kafka keeps only in memory.
struct StoredTransaction : TransactionState {
  /// The epoch with which the present producer may repeat an InitProducerId, since it may not have heard of
  /// its new one. It is -1 once another producer has taken over, or this one has used the new epoch.
  int16_t retry_epoch = -1;

  bool is_open() const { return status == TransactionStatus::ongoing || is_prepared(); }
  Timestamp times_out_at() const;
  /// For a decided transaction: whether it was aborted after its timeout.
  bool has_timed_out() const { return !is_committed() && update_time >= times_out_at(); }
  bool operator==(const StoredTransaction&) const = default;
};

struct TransactionPlan {
  KafkaError error = KafkaError::none;
  std::optional<StoredTransaction> next = {};  ///< The state to store.
  ProducerEpoch producer = {};                 ///< What the producer is to use from now on.
  /// The request is to be planned again when the decided transaction has its markers.
  bool must_repeat = false;
};

/// An id has 60 random bits, so none is used twice, with no counter to store or to agree on. It lies above
/// the ids that Kafka counts up from 0, and below those of writers on a path.
int64_t new_producer_id();
constexpr bool is_server_producer(int64_t producer_id) { return producer_id >> 60 == 1; }

/// `known` is what a producer has that asks for a new epoch. A new producer has none, and fences the old.
TransactionPlan plan_init(const StoredTransaction* state, ProducerEpoch known, int32_t timeout_ms,
                          Timestamp now);
TransactionPlan plan_add(const StoredTransaction* state, ProducerEpoch producer,
                         const std::set<TopicPartition>& partitions, TransactionProtocol protocol,
                         Timestamp now);
TransactionPlan plan_verify(const StoredTransaction* state, ProducerEpoch producer,
                            const std::set<TopicPartition>& partitions);
TransactionPlan plan_end(const StoredTransaction* state, ProducerEpoch producer, bool commits,
                         TransactionProtocol protocol, Timestamp now);

/// The abort of an ongoing transaction that has timed out. It raises the epoch.
StoredTransaction after_timeout(StoredTransaction state, Timestamp now);
/// The state of a decided transaction whose markers have been written.
StoredTransaction after_markers(StoredTransaction state, Timestamp now);

}  // namespace klog
