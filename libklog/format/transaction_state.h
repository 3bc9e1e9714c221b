#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "libklog/base/timestamp.h"
#include "libklog/base/types.h"

// The records of __transaction_state. The key is a transactional id, the value is all that is known of that
// id, and a null value deletes it. Bytes that do not fit their version are an ErrorCode::damaged; a value of
// a version that Kafka 4 does not know is an ErrorCode::unsupported.

namespace klog {

constexpr std::string_view transaction_state_topic = "__transaction_state";
/// Kafka's default for the topic, so that an id lies where a broker would look for it.
constexpr int32_t transaction_state_partition_count = 50;

/// The beginning of the transactional ids that klog's tools make up for one run.
constexpr std::string_view unique_id_prefix = "klog.atomic.";

/// Returns the partition of __transaction_state that holds the records of a transactional id.
int32_t transaction_partition_of(std::string_view transactional_id, int32_t partitions);

/// An id of more than 32,767 bytes is an ErrorCode::too_large.
std::string encode_transaction_key(std::string_view transactional_id);
/// Returns the transactional id, or nothing for a kind of key that Kafka 4 does not know.
std::optional<std::string> decode_transaction_key(Bytes key);

/// The numbers are those that are stored. The two that begin with `prepare` are a decision whose markers may
/// still be missing.
enum class TransactionStatus : int8_t {
  empty = 0,
  ongoing = 1,
  prepare_commit = 2,
  prepare_abort = 3,
  complete_commit = 4,
  complete_abort = 5,
};

/// Kafka's name for a status, such as "PrepareCommit".
std::string_view name_of(TransactionStatus status);

/// The value of a record: the producer that has a transactional id, and its latest transaction.
struct TransactionState {
  int64_t producer_id = -1;
  int16_t epoch = -1;
  int32_t timeout_ms = 0;
  TransactionStatus status = TransactionStatus::empty;
  std::set<TopicPartition> partitions = {};
  Timestamp update_time = no_timestamp;
  Timestamp start_time = no_timestamp;  ///< When the transaction got its first partition.

  // The rest are tagged fields.
  int64_t previous_producer_id = -1;  ///< The id that `producer_id` has replaced when its epochs ran out.
  int64_t next_producer_id = -1;      ///< The id that takes over when this transaction is complete.
  int16_t client_version = 0;         ///< 2 if the end of each transaction raises the epoch.
  int16_t next_epoch = -1;            ///< The epoch that goes with `next_producer_id`.

  /// Whether the transaction is decided, and its markers may still be missing.
  bool is_prepared() const {
    return status == TransactionStatus::prepare_commit || status == TransactionStatus::prepare_abort;
  }
  /// Whether the decision is to commit, with or without the markers.
  bool is_committed() const {
    return status == TransactionStatus::prepare_commit || status == TransactionStatus::complete_commit;
  }

  static TransactionState decode(Bytes value);
  /// Encodes version 0, which every Kafka reads, unless a tagged field is set and needs version 1.
  std::string encode() const;
  bool operator==(const TransactionState&) const = default;
};

}  // namespace klog
