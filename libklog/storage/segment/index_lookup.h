#pragma once

#include "libklog/format/index_entries.h"
#include "libklog/storage/segment/segment.h"
#include "libklog/storage/segment/segment_scanner.h"

// Shortcuts through a segment. Indexes are caches: where one is missing or wrong, the scanner stays where it
// is.

namespace klog {

/// Moves `scanner` forward to a batch near `offset`, passing none that holds it or a later one.
void jump_towards_offset(FileSystem& fs, const Segment& segment, SegmentScanner& scanner, Offset offset);

/// Moves `scanner` forward, passing only batches whose records are all older than `time`.
void jump_towards_time(FileSystem& fs, const Segment& segment, SegmentScanner& scanner, Timestamp time);

/// What the time index claims to be the largest timestamp so far. Nothing has checked it.
std::optional<TimeIndexEntry> last_time_entry(FileSystem& fs, const Segment& segment);

}  // namespace klog
