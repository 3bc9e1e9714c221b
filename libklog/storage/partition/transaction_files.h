#pragma once

#include <optional>

#include "libklog/format/transaction_index.h"
#include "libklog/storage/partition/partition_transactions.h"
#include "libklog/storage/partition/producer_snapshots.h"

namespace klog {

/// Keeps a partition's .txnindex and .snapshot files for one of its writers, whichever process has written
/// the batches. What it knows is the newest snapshot plus the log after that. It reads both only when a
/// caller, an abort marker, a roll or the next snapshot needs them, and holds no file open.
///
/// Each load completes the indexes from the snapshot on. So a writer that is killed, or whose disk is full,
/// leaves nothing wrong for good. The caller holds the write lock for all calls but take_due_snapshot().
class TransactionFiles {
 public:
  /// A reader or a writer reads about this much of the log at most to learn the open transactions.
  static constexpr int64_t snapshot_interval_bytes = 16 * mib;

  /// A snapshot that may be stored once the log is synced up to its offset.
  struct DueSnapshot {
    int64_t generation = 0;
    Offset segment_base;
    PlacedSnapshot snapshot;

    /// The caller holds the write lock or the sync lock, and names that lock's `temporary` file. It does
    /// nothing if the partition has been cut, or no longer has `log`, and drops a failure.
    void store(const PartitionDirectory& partition, File& log, std::string_view temporary) const;
  };

  /// The log, as the holder of the write lock sees it.
  struct Log {
    const PartitionDirectory& partition;
    const PartitionState& state;
    const SegmentProgress& end;
  };

  bool is_loaded() const { return loaded_.has_value(); }
  void forget() { loaded_.reset(); }

  /// Returns the transactions at the log's end.
  const PartitionTransactions& catch_up(const Log& log);
  /// `batches` have just been appended. It does not fail.
  void note_appended(const Log& log, Bytes batches);

  /// For a roll, once the log is synced: completes and syncs the active segment's index. If that fails it
  /// returns false, and removes the offset index, since Kafka then rebuilds both.
  bool close_segment(const Log& log);
  /// After close_segment() has succeeded, and the successor exists. It does not fail.
  void begin_segment(const Log& log);

  /// Returns a snapshot of the log up to `end`, if one is due.
  std::optional<DueSnapshot> take_due_snapshot(const SegmentProgress& end);

 private:
  struct Loaded {
    int64_t generation = 0;
    Offset segment_base = {};
    FilePosition position = {};  ///< In that segment, where `transactions` stand.
    Offset offset = {};
    PartitionTransactions transactions = {};
  };

  std::optional<Loaded> try_load(const Log& log);
  static void replay(const Log& log, const Segment& segment, File& file, Loaded& loaded);

  std::optional<Loaded> loaded_;
  bool is_snapshot_due_ = false;
};

/// For a log that is about to get its first transaction. Stores snapshots without producers, so that nobody
/// reads the older log in search of transactions. It does not fail.
void store_first_snapshots(const PartitionDirectory& partition, const SegmentProgress& synced);

/// Durably removes what the snapshots and the last segment's .txnindex tell of offsets beyond the log's end.
void cut_transaction_files(const PartitionDirectory& partition, const SegmentProgress& end);

}  // namespace klog
