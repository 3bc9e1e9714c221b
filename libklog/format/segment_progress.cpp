#include "libklog/format/segment_progress.h"

namespace klog {

DueEntries SegmentProgress::add(const Batch& batch, int64_t index_interval_bytes) {
  DueEntries due;
  if (first_timestamp < Timestamp()) first_timestamp = batch.max_timestamp();
  if (can_index(batch)) {
    if (batch.max_timestamp() > newest.timestamp) newest = {batch.max_timestamp(), batch.last_offset()};
    if (size - last_offset_entry.position > index_interval_bytes) {
      last_offset_entry = {batch.last_offset(), size};
      ++offset_entries;
      due = {last_offset_entry, next_time_entry()};
    }
  }
  last_batch = size;
  size += batch.size();
  next_offset = batch.next_offset();
  leader_epoch = batch.leader_epoch();
  return due;
}

std::optional<TimeIndexEntry> SegmentProgress::next_time_entry() {
  if (newest.timestamp <= last_time_entry.timestamp) return std::nullopt;
  ++time_entries;
  return last_time_entry = newest;
}

}  // namespace klog
