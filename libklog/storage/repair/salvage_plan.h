#pragma once

#include <vector>

#include "libklog/storage/check/segment_walk.h"

namespace klog {

/// Good batches that lie side by side in a damaged log.
struct Stretch {
  FilePosition start;
  FilePosition end;
  Offset base_offset;  ///< As its first batch stores it.
};

/// The batches that one segment is to hold after the repair.
struct Piece {
  SegmentProgress progress;
  std::vector<Stretch> stretches = {};

  /// Whether cutting the damaged log short leaves just this.
  bool is_prefix() const {
    return stretches.empty() || (stretches.size() == 1 && stretches[0].start == FilePosition(0));
  }
};

/// How to keep every good batch of a closed segment.
struct SalvagePlan {
  std::vector<Damage> damages;
  /// The first has the segment's base. There are more where one index cannot reach all batches, or where the
  /// disk has no room for a copy of all.
  std::vector<Piece> pieces;
  Offset gaps_below;  ///< No gap that the repair makes goes beyond it.
};

/// No piece that must be written has more than `room` bytes, unless a single batch does.
SalvagePlan plan_salvage(const PartitionView& view, const Segment& segment, File& log, Offset floor,
                         int64_t room);

}  // namespace klog
