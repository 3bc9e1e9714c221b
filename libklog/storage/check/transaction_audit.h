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
  /// Takes every good batch of the partition, in order.
  void add(const Batch& batch);

  /// In this segment.
  const std::vector<AbortedTransaction>& aborted() const { return aborted_; }

  /// The first fault in this segment's index, which may be missing. Unless it is `complete`, it may end
  /// early. It may always hold more: compaction and repair remove records that it tells of.
  std::optional<Finding> compare(FileSystem& fs, const Path& index, Offset base, bool complete) const;

 private:
  void end_transaction(const Batch& marker);
  bool is_covered(const AbortedTransaction& found, const AbortedTransaction& entry) const;

  std::map<int64_t, Offset> open_;  ///< The first offset, by producer.
  std::vector<AbortedTransaction> aborted_;
  Offset next_offset_;
  Offset last_gap_;
};

}  // namespace klog
