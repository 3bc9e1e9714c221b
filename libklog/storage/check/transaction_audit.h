#pragma once

#include <map>
#include <optional>
#include <vector>

#include "libklog/format/batch.h"
#include "libklog/format/transaction_index.h"
#include "libklog/storage/check/finding.h"

namespace klog {

/// Follows the transactions of a partition through its batches, to learn what each .txnindex must hold. Kafka
/// relies on that file to hide aborted records.
class TransactionAudit {
 public:
  void begin_segment() { aborted_.clear(); }
  /// Must be called with every good batch of the partition, in order.
  void add(const Batch& batch);

  /// The transactions whose abort marker lies in the current segment.
  const std::vector<AbortedTransaction>& aborted() const { return aborted_; }

  Offset next_offset() const { return next_offset_; }

  /// Returns the first fault in the current segment's .txnindex, which may be missing. Unless `complete` is
  /// set, the index may end early. It may always hold extra entries, since compaction and repair remove
  /// records.
  std::optional<Finding> compare(FileSystem& fs, const Path& index, Offset base, bool complete) const;

 private:
  void end_transaction(const Batch& marker);
  bool is_covered(const AbortedTransaction& found, const AbortedTransaction& entry) const;

  std::map<int64_t, Offset> open_;  ///< The first offset of each open transaction, by producer id.
  std::vector<AbortedTransaction> aborted_;
  Offset next_offset_;
  Offset last_gap_;
};

}  // namespace klog
