#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "libklog/storage/fs/file_stamp.h"

namespace klog {

class EpochHistory;

/// The stretches of one partition's segments whose batches a server has just checked, and may send from the
/// file without reading them again. Any thread may call it.
///
/// A range counts only while its bytes are the very ones that were checked. A write to the file changes the
/// file's stamp. Damage that arises on the disk itself shows only in pages that are read from the disk anew,
/// so the pages must still be cached, and a range expires after a few seconds.
class CheckedRanges {
 public:
  /// Good batches that follow each other without a gap.
  struct Range {
    OffsetRange offsets;
    Offset segment_base;
    FilePosition position;
    int64_t size = 0;
    int64_t records = 0;
    FileStamp stamp = {};                  ///< What change_stamp_of() said before the check.
    const EpochHistory* epochs = nullptr;  ///< If set, the batches' leader epochs agree with this history.
    Deadline expires = {};
    bool has_transactions = false;
  };

  /// Sets the range's expiry.
  void note(Range range);
  /// Only a hint at where a batch lies: the range may no longer count.
  std::optional<Range> starting_at(Offset offset);
  /// The ranges that still count, among the `size` bytes of `file` from `position` on, by rising position.
  /// Call it before reading from the file, which would bring pages back into the cache.
  std::vector<Range> within(File& file, const FileStamp& stamp, FilePosition position, int64_t size);
  void forget_all();

 private:
  std::mutex mutex_;
  std::vector<Range> ranges_;  ///< The newest last.
};

}  // namespace klog
