#pragma once

#include "libklog/storage/segment/segment.h"
#include "libklog/storage/segment/segment_scanner.h"

// Shortcuts through a segment. Indexes are caches: where one is missing or wrong, the scanner stays where it
// is.

namespace klog {

/// Moves `scanner` forward to a batch near `offset`, passing none that holds it or a later one.
void jump_towards_offset(FileSystem& fs, const Segment& segment, SegmentScanner& scanner, Offset offset);

/// Moves `scanner` forward, passing only batches whose records are all older than `time`.
void jump_towards_time(FileSystem& fs, const Segment& segment, SegmentScanner& scanner, Timestamp time);

}  // namespace klog
