#pragma once

#include <cstdint>
#include <optional>

#include "libklog/format/batch.h"
#include "libklog/format/index_entries.h"

namespace klog {

/// The index entries that a step has made due.
struct DueEntries {
  std::optional<OffsetIndexEntry> offset = {};
  std::optional<TimeIndexEntry> time = {};
};

/// All that one must know of a segment's batches to add another and index it as Kafka would.
struct SegmentProgress {
  SegmentProgress() = default;
  explicit SegmentProgress(Offset segment_base) : base(segment_base), next_offset(segment_base) {}

  Offset base;
  Offset next_offset;
  FilePosition size;
  FilePosition last_batch;       ///< Where it begins.
  LeaderEpoch leader_epoch{-1};  ///< Of the last batch.
  Timestamp first_timestamp =
      no_timestamp;       ///< The largest in the first batch that has any. segment.ms counts from it.
  TimeIndexEntry newest;  ///< The largest timestamp so far.
  int64_t offset_entries = 0;
  int64_t time_entries = 0;
  OffsetIndexEntry last_offset_entry;
  TimeIndexEntry last_time_entry;

  bool empty() const { return size == FilePosition(0); }

  /// Whether the indexes could point to `batch` if it came next.
  bool can_index(const Batch& batch) const {
    return batch.last_offset() - base <= max_index_reach && size.value + batch.size() <= max_index_reach;
  }

  /// Accounts for `batch`, which lies at `size`.
  DueEntries add(const Batch& batch, int64_t index_interval_bytes);

  /// A closed segment's time index ends with its largest timestamp.
  DueEntries close() { return {.time = next_time_entry()}; }

  bool operator==(const SegmentProgress&) const = default;

 private:
  std::optional<TimeIndexEntry> next_time_entry();
};

}  // namespace klog
