#pragma once

#include <optional>

#include "libklog/format/partition_state.h"
#include "libklog/storage/segment/segment.h"
#include "libklog/storage/segment/segment_scanner.h"

// How a segment may end that has a successor. Readers, check and repair all judge by these rules.

namespace klog {

/// The offset that the batches of `segment` must stay below. It lies beyond the successor's base where a
/// compaction has merged segments and not yet removed them.
Offset ceiling_of(const Segment& segment, Offset successor, const PartitionState& state);

/// A batch that has jumped over a gap and through the ceiling has a damaged base offset.
inline bool intrudes(const SegmentScanner& scanner, const Batch& batch, Offset ceiling) {
  return batch.base_offset() != scanner.next_offset() && batch.last_offset() >= ceiling;
}

/// Judges where `scanner` has stopped, and moves it past any bad bytes.
std::optional<Damage> pass_closed_end(SegmentScanner& scanner, const Segment& segment, Offset successor,
                                      const PartitionState& state);

}  // namespace klog
