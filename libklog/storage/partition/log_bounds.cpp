#include "libklog/storage/partition/log_bounds.h"

#include "libklog/storage/partition/partition_reader.h"

namespace klog {

Offset find_log_start(const Partition& partition) {
  const Offset deleted_below = partition.deleted_below(partition.state(), ignore_notice);
  const std::vector<Segment> segments = partition.segments();
  return segments.empty() ? deleted_below : std::max(deleted_below, segments.front().base);
}

LogEnd find_log_end(const Partition& partition) {
  bool damaged = false;
  PartitionReader reader(partition, {.skipped = [&](const Damage&) { damaged = true; }});
  const Offset end = reader.seek_end();
  return {end, damaged};
}

}  // namespace klog
