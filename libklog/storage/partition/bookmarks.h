#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "libklog/base/byte_buffer.h"
#include "libklog/storage/directory/partition_directory.h"
#include "libklog/storage/partition/checked_ranges.h"

namespace klog {

/// A server's short way to read: where recent reads of one partition have stopped, so that the next ones go
/// on from there with a single open file and no search. Like an index it is only a cache, and what lies at a
/// bookmark is checked. Any thread may call it.
class Bookmarks {
 public:
  /// Where the batch that begins at `offset` lies, or will lie.
  struct Place {
    Offset offset;
    Offset segment_base;
    FilePosition position;
  };

  struct ReadRequest {
    OffsetRange offsets;
    int64_t max_bytes = 0;
    bool needs_one = true;    ///< The first batch comes whatever its size.
    bool takes_file = false;  ///< A long run stays in its file. It is read only if it has to be checked.
    /// If given, such a run ends before a batch whose epoch would have to be restored.
    const EpochHistory* epochs = nullptr;
    /// A run ends before a transactional batch from this offset on, as the reader must ask for its outcome.
    Offset takes_transactions_below = {};
  };

  /// Good batches that follow each other without a gap.
  struct Run {
    Offset end;
    int64_t size = 0;
    int64_t records = 0;
    ByteBuffer bytes = {};
    std::shared_ptr<File> file = {};  ///< If set, the run lies in this file at `position`, not in `bytes`.
    FilePosition position = {};
  };

  void note(const Place& place);

  /// Returns nothing unless a run begins at the first offset. Only a PartitionReader can tell why none does.
  std::optional<Run> read(const PartitionDirectory& partition, const ReadRequest& request);
  /// Checks the long run that read() is likely to be asked for next, if that check can be remembered.
  void check_ahead(const PartitionDirectory& partition, const ReadRequest& request);

 private:
  std::optional<Place> find(Offset offset);
  std::optional<Run> read_at(const PartitionDirectory& partition, std::optional<Place> place,
                             const ReadRequest& request);

  std::mutex mutex_;
  std::vector<Place> places_;  ///< The newest last.
  CheckedRanges checked_;
};

}  // namespace klog
