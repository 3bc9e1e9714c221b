#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "libklog/format/control_record.h"
#include "libklog/format/producer_snapshot.h"

namespace klog {

/// A transaction that has batches in a partition, and no marker there yet.
struct OpenTransaction {
  int64_t producer_id = -1;
  int16_t epoch = -1;
  Offset first_offset;

  bool operator==(const OpenTransaction&) const = default;
};

struct EndedTransaction {
  int64_t producer_id = -1;
  Offset first_offset;
  Offset marker;
  std::optional<ControlType> outcome = {};  ///< Nothing if the marker cannot be decoded.
};

/// The open transactions of one partition and the epochs of its producers, as they stand at some offset: what
/// a .snapshot holds. No I/O.
class PartitionTransactions {
 public:
  PartitionTransactions() = default;
  explicit PartitionTransactions(const ProducerSnapshot& snapshot);

  /// Takes the log's next batch. Returns the transaction that the batch ends, if it ends one.
  std::optional<EndedTransaction> add(const Batch& batch);
  /// For a reader that has missed batches, among which the markers may have been.
  void forget_open();

  /// Returns null for an unknown producer. A producer without an open transaction may be forgotten.
  const ProducerSnapshotEntry* find(int64_t producer_id) const;
  /// Oldest first.
  std::vector<OpenTransaction> open() const;
  std::optional<Offset> first_open_offset() const;

  /// By rising producer id. As in Kafka, it leaves out the producers that have been idle for a day.
  ProducerSnapshot snapshot(Timestamp now) const;

 private:
  std::optional<EndedTransaction> add_marker(const Batch& batch, ProducerSnapshotEntry& producer);
  void forget_the_idle();

  std::unordered_map<int64_t, ProducerSnapshotEntry> producers_;
  std::multimap<Offset, int64_t> open_;  ///< The producer of each open transaction, by its first offset.
};

}  // namespace klog
