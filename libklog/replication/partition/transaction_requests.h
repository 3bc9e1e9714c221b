#pragma once

#include <functional>
#include <optional>

#include "libklog/base/waiting.h"
#include "libklog/format/control_record.h"
#include "libklog/protocol/api_error.h"
#include "libklog/replication/partition/verification_guards.h"

namespace klog {

/// Ends a producer's transaction in one partition. The marker is written even if none is open, since it also
/// fences the producer's earlier epochs and voids its guards.
struct MarkerRequest {
  TransactionMarker marker;
  /// The marker's epoch is above that of the transaction which it ends, as in Kafka 4's protocol. An open
  /// transaction of the marker's own epoch is then the next one, and the request succeeds without a write.
  bool has_bumped_epoch = false;
  /// An operator is not fenced by a later coordinator.
  bool is_from_operator = false;
  /// If set, the request succeeds without a write unless the producer's open transaction begins here.
  std::optional<Offset> only_if_open_at = {};
  /// Likewise, unless the producer's last batch ends at this offset.
  std::optional<Offset> only_if_last_offset = {};
  /// If set, it is asked just before the write, in the order of the queue. If it returns false, the request
  /// succeeds without a write. It must not block, nor call the partition.
  std::function<bool()> is_wanted = {};
  Deadline deadline = no_deadline;
  /// Hears when the marker is committed and synced. Besides the errors of an append, it may hear:
  /// - invalid_producer_epoch if the partition knows a later epoch of the producer;
  /// - in a cluster, transaction_coordinator_fenced if a later coordinator has written for the producer.
  std::function<void(const Outcome&, bool has_written)> done = {};
};

}  // namespace klog
