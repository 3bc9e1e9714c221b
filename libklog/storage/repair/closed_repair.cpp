#include "libklog/storage/repair/closed_repair.h"

#include <algorithm>
#include <ranges>

#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/repair/salvage_plan.h"
#include "libklog/storage/segment/segment_removal.h"
#include "libklog/storage/segment/segment_rewrite.h"
#include "libklog/storage/segment/segment_scanner.h"
#include "libklog/storage/segment/transaction_index_file.h"

namespace klog {
namespace {

/// Space kept free for the blocks to which small files are rounded up.
constexpr int64_t reserve_bytes = 32 * kib;
/// With less room than this allows for, the partition would be split into too many tiny segments.
constexpr size_t max_salvaged_segments = 256;

/// The size of the largest log that can be written with its indexes, once the bad bytes are copied.
int64_t room_for(const RepairContext& context, const SegmentCheck& check) {
  const Path& directory = context.partition().directory();
  int64_t free = context.fs().free_bytes(directory) - reserve_bytes;
  if (context.side_files.shares_disk_with(directory)) {
    for (const Finding& finding : check.findings) free -= finding.bytes;
  }
  return free - free / 8;
}

void require_feasible(const SalvagePlan& plan, const PartitionView& view, const Segment& segment,
                      int64_t room) {
  for (const SalvagedSegment& part : plan.parts | std::views::drop(1)) {
    if (part.progress.size.value > room || plan.parts.size() > max_salvaged_segments) {
      fail(ErrorCode::no_space,
           "there is too little free space to repair {}; free some, or name a directory on "
           "another disk with --quarantine",
           segment.log);
    }
    if (part.progress.base >= view.successor_of(segment.base)->base)
      fail(ErrorCode::damaged, "{} cannot be split while it overlaps the next segment", segment.log);
  }
}

template <typename Change>
void change_state(PartitionAccess& access, Change change) {
  const FileLock writing = access.lock(PartitionLock::write);
  PartitionState state = access.state();
  change(state);
  access.store(state);
}

template <typename Take>
void read_run(File& log, const Segment& segment, const BatchRun& run, Take take) {
  SegmentScanner scanner(log, segment.base);
  scanner.seek(run.start, run.base_offset);
  while (scanner.position() < run.end) {
    const auto batch = scanner.next();
    if (!batch)
      fail(ErrorCode::io, "{} at byte {}: the disk gave other bytes than before", log.path(),
           scanner.position());
    take(*batch);
  }
}

class Salvage {
 public:
  Salvage(RepairContext& context, const Segment& segment, File& log)
      : context_(context), fs_(context.fs()), segment_(segment), log_(log), modified_(log.info().modified) {}

  /// Writes the new segments from the last to the first, so that each needs room only for itself.
  void split_off(std::span<const SalvagedSegment> parts, Offset successor) {
    if (parts.empty()) return;
    Offset merged_below;
    change_state(context_.access, [&](PartitionState& state) {
      merged_below = std::exchange(state.merged_below, std::max(state.merged_below, successor));
    });
    remove_indexes(fs_, segment_);
    for (const SalvagedSegment& part : parts | std::views::reverse) {
      write(part, Segment(context_.partition().directory(), part.progress.base));
      cut_at(part.runs.front().start);
    }
    change_state(context_.access, [&](PartitionState& state) { state.merged_below = merged_below; });
  }

  void keep(const SalvagedSegment& first) {
    if (!first.is_prefix()) return write(first, segment_);
    remove_indexes(fs_, segment_);
    cut_at(first.progress.size);
    rebuild_closed_indexes(context_, segment_);
  }

 private:
  void write(const SalvagedSegment& part, const Segment& as) {
    SegmentRewrite rewrite(fs_, as, context_.index_interval_bytes);
    for (const BatchRun& run : part.runs)
      read_run(log_, segment_, run, [&](const Batch& batch) { rewrite.append(batch); });
    rewrite.finish(modified_);
    rewrite.install();
  }

  void cut_at(FilePosition position) {
    if (position >= FilePosition(log_.info().size)) return;
    // A new revision makes a reader that runs into the cut list the segments again.
    change_state(context_.access, [](PartitionState&) {});
    log_.truncate(position);
    log_.set_modified(modified_);
    log_.sync();
  }

  RepairContext& context_;
  FileSystem& fs_;
  const Segment& segment_;
  File& log_;
  FileTime modified_;
};

}  // namespace

void salvage_segment(RepairContext& context, const SegmentCheck& check) {
  const PartitionView view = PartitionView::of(context.partition());
  const Segment& segment = check.segment;
  const auto log = context.fs().open(segment.log, OpenMode::write);
  const int64_t room = room_for(context, check);
  const SalvagePlan plan = plan_salvage(view, segment, *log, check.floor, room);
  require_feasible(plan, view, segment, room);

  for (const Damage& damage : plan.damages)
    context.side_files.copy(*log, segment.base, damage.position, damage.end);
  if (plan.gaps_below > view.state.gaps_below)
    change_state(context.access, [&](PartitionState& state) { state.gaps_below = plan.gaps_below; });
  Salvage salvage(context, segment, *log);
  salvage.split_off(std::span(plan.parts).subspan(1), view.successor_of(segment.base)->base);
  if (check.floor <= segment.base) return salvage.keep(plan.parts.front());
  remove_segment(context.fs(), segment);
}

void rebuild_closed_indexes(RepairContext& context, const Segment& segment) {
  const auto log = context.fs().open(segment.log, OpenMode::read);
  const auto rebuild = [&] {
    IndexRewrite indexes(context.fs(), segment, context.index_interval_bytes);
    SegmentScanner scanner(*log, segment.base);
    while (const auto batch = scanner.next()) indexes.add(*batch);
    if (scanner.stop() != BatchCheck::good && !scanner.rest_is_zero()) scanner.skip_damage().raise();
    indexes.finish(/*closed=*/true);
    indexes.install();
  };
  if (unless_error(ErrorCode::no_space, rebuild)) return;
  remove_indexes(context.fs(), segment);
  rebuild();
}

void rebuild_transaction_index(RepairContext& context, const SegmentCheck& check) {
  const TransactionAudit& audit = check.carry.transactions;
  context.side_files.copy(check.segment.file(suffix::transaction_index));
  const FileLock writing = context.access.lock(PartitionLock::write);
  std::vector<AbortedTransaction> entries = audit.aborted();
  // Writers may have aborted more since the check.
  if (context.fs().info(check.segment.log).value_or(FileInfo()).size > check.bytes) {
    const Offset end = find_log_end(context.partition()).offset;
    for (const AbortedTransaction& entry : read_transaction_index(context.fs(), check.segment)) {
      if (entry.last_offset >= audit.next_offset() && entry.last_offset < end) entries.push_back(entry);
    }
  }
  replace_transaction_index(context.fs(), check.segment, entries);
}

}  // namespace klog
