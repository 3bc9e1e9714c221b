#include "libklog/storage/partition/closed_segment.h"

namespace klog {
namespace {

/// Whether to go on at `found` after bad bytes.
bool may_resume_at(const Batch& found, const Segment& segment, Offset successor,
                   const PartitionState& state) {
  // It may be a batch inside a value, with offsets of some other log.
  if (found.last_offset() >= ceiling_of(segment, successor, state)) return false;
  // Any other overlap is a repair's, whose cut may have spoilt what it had copied into the successor.
  const bool is_merged = segment.is_swap() || (!state.merging.empty() && state.merging.start == segment.base);
  return is_merged || found.base_offset() <= successor;
}

}  // namespace

Offset ceiling_of(const Segment& segment, Offset successor, const PartitionState& state) {
  return segment.is_swap() ? Offset::max() : std::max(successor, state.merged_below);
}

std::optional<Damage> pass_closed_end(SegmentScanner& scanner, const Segment& segment, Offset successor,
                                      const PartitionState& state) {
  const OffsetRange missing{scanner.next_offset(), successor};
  if (scanner.stop() == BatchCheck::good || scanner.rest_is_zero()) {
    if (missing.empty() || scanner.allows_gap_before(successor)) return std::nullopt;
    return Damage{scanner.file().path(), scanner.position(), scanner.position(), missing,
                  "records are missing before the next segment"};
  }
  Damage damage = scanner.skip_damage();
  for (auto found = scanner.peek(); found && !may_resume_at(*found, segment, successor, state);
       found = scanner.peek()) {
    scanner.seek(scanner.position(), missing.start);
    scanner.skip_damage(BatchCheck::bad_offsets);
  }
  damage.end = scanner.position();
  damage.offsets.end = scanner.peek() ? scanner.next_offset() : std::max(successor, missing.start);
  return damage;
}

}  // namespace klog
