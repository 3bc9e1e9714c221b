#include "libklog/storage/partition/closed_segment.h"

namespace klog {

Offset ceiling_of(const Segment& segment, Offset successor, const PartitionState& state) {
  return segment.is_swap() ? Offset::max() : std::max(successor, state.merged_below);
}

std::optional<Damage> pass_closed_end(SegmentScanner& scanner, Offset successor, Offset ceiling) {
  const OffsetRange missing{scanner.next_offset(), successor};
  if (scanner.stop() == BatchCheck::good || scanner.rest_is_zero()) {
    if (missing.empty() || scanner.allows_gap_before(successor)) return std::nullopt;
    return Damage{scanner.file().path(), scanner.position(), scanner.position(), missing,
                  "records are missing before the next segment"};
  }
  Damage damage = scanner.skip_damage();
  // What the search finds may be a batch inside a value, with offsets of some other log.
  for (auto found = scanner.peek(); found && found->last_offset() >= ceiling; found = scanner.peek()) {
    scanner.seek(scanner.position(), missing.start);
    scanner.skip_damage(BatchCheck::bad_offsets);
  }
  damage.end = scanner.position();
  damage.offsets.end = scanner.peek() ? scanner.next_offset() : successor;
  return damage;
}

}  // namespace klog
