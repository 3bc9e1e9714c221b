#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "libklog/format/control_record.h"
#include "libklog/storage/partition/open_transactions.h"

namespace klog {

/// What readers have found out about one partition's transactions. A server keeps one for all its fetches, so
/// that none scans again what another has scanned. It holds no file open. Any thread may call it.
class TransactionCache {
 public:
  /// The transactions that are open at some point of the log.
  struct Open {
    Offset position;                        ///< The log has been read up to here.
    std::optional<Offset> first_offset;     ///< As OpenTransactions::first_offset().
    std::optional<Damage> later_damage;     ///< It may have swallowed the marker of that transaction.
    std::vector<OpenTransaction> all = {};  ///< Those that have no marker, oldest first.
  };

  /// Reads what has been appended since the last call.
  Open catch_up(const PartitionDirectory& partition);
  /// Starts over if the log has been repaired, cut or replaced, or no longer has the start of an open
  /// transaction. `log` is from the log's start to its end.
  void forget_if_outdated(const PartitionDirectory& partition, OffsetRange log);

  /// Catches up, and returns the producers that have been active lately.
  ProducerSnapshot producers(const PartitionDirectory& partition);

  // A server's own writes keep the cache current without any I/O. These two calls never wait for a reader.

  /// The batch has just been stored.
  void note_appended(const Batch& batch);
  /// The last stable offset of a log that ends at `end`, or nothing if the cache has not got that far.
  std::optional<Offset> last_stable_offset(Offset high_watermark, Offset end);

  /// As OpenTransactions::committed_run_from().
  Offset committed_run_from(Offset from);
  /// How the batch's transaction has ended, if that was lately, or if remember() has told of it.
  std::optional<ControlType> outcome_of(const Batch& batch);
  /// The batch's transaction ends in the marker at this offset.
  void remember(const Batch& batch, Offset marker, ControlType outcome);

 private:
  struct Ended {
    Offset from;  ///< The earliest batch of the transaction that anybody has asked about.
    ControlType outcome;
  };

  void catch_up_locked(const PartitionDirectory& partition);

  std::mutex mutex_;
  std::unique_ptr<OpenTransactions> open_;
  std::map<std::pair<int64_t, Offset>, Ended> ended_;  ///< By the producer and the offset of the marker.
  int64_t generation_ = 0;
  FileId directory_;
};

}  // namespace klog
