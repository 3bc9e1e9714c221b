#pragma once

#include <optional>

#include "libklog/format/local_producer.h"
#include "libklog/format/transaction_state.h"
#include "libklog/storage/topic/log_directory.h"

// Reads what __transaction_state says of a writer on a path. It takes no lock and writes nothing.

namespace klog {

/// The number of partitions that transactional ids are spread over. A Kafka broker may hold only some of
/// them.
int32_t count_of_transaction_homes(const Topic& states);
/// The partition of `states`, which is __transaction_state, that takes the records of a transactional id.
PartitionDirectory home_of_transaction(const LogDirectory& directory, const Topic& states,
                                       std::string_view transactional_id);

/// The latest record of a slot.
struct SlotState {
  TransactionState state;
  PartitionDirectory home;
  Offset offset;

  /// Whether the transaction has begun, and its markers may be missing.
  bool is_unfinished() const { return state.status == TransactionStatus::ongoing || state.is_prepared(); }
};

/// Returns nothing for a slot without a record. Damage that may hide a later record is an ErrorCode::damaged.
std::optional<SlotState> read_slot_state(const LogDirectory& directory, WriterSlot slot);

}  // namespace klog
