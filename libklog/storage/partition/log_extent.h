#pragma once

#include <optional>

#include "libklog/storage/directory/partition_directory.h"

// All the bounds of a partition that a server tells its clients.

namespace klog {

class TransactionCache;

struct LogExtent {
  /// What shows later that the partition has only been appended to.
  struct Tail {
    int64_t revision = 0;  ///< Of the state.
    FileId directory;
    FileTime directory_modified;
    Offset base;  ///< Of the last segment, like the size and the times below.
    FilePosition size;
    FileTime modified;
    /// Whoever has just written to the segment knows only that its time is not later than this.
    FileTime modified_by;
    bool has_transactions = false;
  };

  Offset start;
  Offset stable;          ///< Where the oldest open transaction begins, or else `high_watermark`.
  Offset high_watermark;  ///< Outside a cluster, `end`.
  Offset end;
  bool is_damaged = false;  ///< There is damage near the end, so the log may have gone further.
  /// Only for a sound log whose last writer has finished its write, and whose state tells if it has
  /// transactions.
  std::optional<Tail> tail = {};
};

/// With `transactions`, it scans only what no earlier call has scanned for open transactions.
LogExtent find_extent(const PartitionDirectory& partition, TransactionCache* transactions = nullptr);
/// Like find_extent(), but if the partition has only been appended to since `earlier`, it reads no segment,
/// except for the batches that `transactions` has yet to see.
LogExtent update_extent(const PartitionDirectory& partition, const LogExtent& earlier,
                        TransactionCache* transactions = nullptr);

}  // namespace klog
