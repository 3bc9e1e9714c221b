#pragma once

#include <deque>
#include <optional>

#include "libklog/storage/partition/partition_reader.h"
#include "libklog/storage/partition/partition_transactions.h"

namespace klog {

/// False for a partition that only klog has written to, and never in a transaction. Reads no segment.
bool may_hold_transactions(const PartitionDirectory& partition);

/// What a reader knows of a partition's transactions: which have no marker yet, and which have lately been
/// aborted. As a broker does, it starts from the newest producer snapshot that fits the log and reads on from
/// there; without one it reads the whole log.
class OpenTransactions {
 public:
  explicit OpenTransactions(const PartitionDirectory& partition);
  OpenTransactions(const OpenTransactions&) = delete;
  OpenTransactions& operator=(const OpenTransactions&) = delete;

  /// Reads what has been appended since the last call. It starts over if the log has been cut, or has lost
  /// markers to compaction.
  void catch_up();
  /// Takes the batch that begins at position() from its writer, which spares reading it.
  void add(const Batch& batch);
  /// In a cluster, the high watermark has reached `offset`. Elsewhere, any offset up to the log's end will
  /// do.
  void note_committed_below(Offset offset);

  /// The log has been read up to this offset.
  Offset position() const { return position_; }
  const PartitionTransactions& transactions() const { return transactions_; }
  /// Where the oldest transaction begins that is open, or whose marker the high watermark has not passed.
  /// That is the last stable offset, unless the log's start has passed it.
  std::optional<Offset> first_offset() const;
  /// Damage after first_offset(), which may have swallowed the marker.
  std::optional<Damage> damage_after_first() const;

  /// Returns an offset such that every transaction with a batch between `from` and there is committed. It is
  /// `from` if that is not known of any offset.
  Offset committed_run_from(Offset from) const;
  /// How the transaction of a data batch has ended, if that is known.
  std::optional<ControlType> outcome_of(const Batch& batch) const;

  /// Closes the open file until the next catch_up().
  void rest() { reader_.rest(); }

 private:
  void start_over(const PartitionState& state, Offset committed);
  std::deque<EndedTransaction>::const_iterator first_aborted_after(Offset offset) const;

  PartitionReader reader_;
  std::optional<int64_t> generation_;  ///< Nothing before the first catch_up().
  Offset purged_below_;                ///< As the partition's state had it at the last start.
  Offset position_;
  Offset committed_below_;
  PartitionTransactions transactions_;
  std::deque<EndedTransaction> uncommitted_;  ///< Those whose marker is not below committed_below_.
  std::deque<EndedTransaction> aborted_;      ///< In the order of their markers.
  Offset knows_aborted_from_;                 ///< aborted_ lacks no transaction with a batch from here on.
  std::optional<Damage> last_damage_;
};

}  // namespace klog
