#pragma once

#include <span>
#include <vector>

#include "libklog/client/record_stream.h"

namespace klog {

/// For each stream, the rising offsets of the records that are their key's newest in its topic and no
/// tombstone. Within a partition the highest offset is the newest; between partitions, the latest timestamp.
/// It reads the streams to their ends, and holds one topic's keys in memory at a time.
std::vector<std::vector<Offset>> find_latest_values(std::span<RecordStream* const> streams);

}  // namespace klog
