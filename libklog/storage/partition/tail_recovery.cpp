#include "libklog/storage/partition/tail_recovery.h"

#include "libklog/storage/partition/failed_sync.h"
#include "libklog/storage/partition/log_tail.h"
#include "libklog/storage/partition/suspect_tail.h"
#include "libklog/storage/partition/transaction_files.h"
#include "libklog/storage/segment/side_file.h"

namespace klog {
namespace {

[[noreturn]] void refuse(const Damage& damage) {
  fail(ErrorCode::damaged, "{}; run klog-check --repair before writing", damage.describe());
}

Segment last_segment(const PartitionDirectory& partition, const PartitionState& state,
                     const std::optional<TailCheckpoint>& tail_checkpoint) {
  if (auto checkpointed =
          tail_checkpoint ? checkpointed_last_segment(partition, *tail_checkpoint) : std::nullopt) {
    if (partition.fs().exists(checkpointed->log)) return std::move(*checkpointed);
  }
  std::vector<Segment> segments = partition.segments();
  if (!segments.empty()) return std::move(segments.back());
  if (const auto damage = judge_empty(partition, tail_checkpoint)) refuse(*damage);
  return {partition.directory(), partition.deleted_below(state, ignore_notice)};
}

/// Whether no power cut and no truncation can have shortened the log since its last writer.
bool has_kept_its_end(const PartitionDirectory& partition,
                      const std::optional<TailCheckpoint>& tail_checkpoint) {
  const auto directory = tail_checkpoint ? partition.fs().info(partition.directory()) : std::nullopt;
  return directory && end_is_intact(*tail_checkpoint, *directory);
}

SegmentProgress furthest_known(const PartitionDirectory& partition,
                               const std::optional<TailCheckpoint>& tail_checkpoint, ActiveSegment& active) {
  const Offset base = active.progress().base;
  const auto usable = [&](const SegmentProgress& progress) {
    return progress.base == base && active.indexes_hold(progress) && bears_out(active.log(), progress);
  };
  if (!tail_checkpoint) return SegmentProgress(base);
  if (has_kept_its_end(partition, tail_checkpoint) && usable(tail_checkpoint->end))
    return tail_checkpoint->end;
  // A sync of the log does not cover its indexes.
  return usable(tail_checkpoint->synced) && !active.indexes_have_hole(tail_checkpoint->synced)
             ? tail_checkpoint->synced
             : SegmentProgress(base);
}

}  // namespace

ActiveSegment recover_tail(PartitionAccess& access, const PartitionState& state,
                           const std::optional<TailCheckpoint>& tail_checkpoint,
                           int64_t index_interval_bytes) {
  const PartitionDirectory& partition = access.partition();
  ActiveSegment active(partition.fs(), last_segment(partition, state, tail_checkpoint));
  File& log = active.log();
  SegmentScanner scanner = active.resume(furthest_known(partition, tail_checkpoint, active),
                                         partition.gaps_below(state), index_interval_bytes);
  if (const auto damage = judge_tail(partition, tail_checkpoint, scanner)) refuse(*damage);
  if (state.has_transactions &&
      (scanner.stop() != BatchCheck::good || !has_kept_its_end(partition, tail_checkpoint)))
    cut_transaction_files(partition, active.progress());
  if (scanner.stop() == BatchCheck::good) return active;

  note_if_tail_is_suspect(partition, state, tail_checkpoint, scanner);
  if (!scanner.rest_is_zero()) {
    const FilePosition end(log.info().size);
    const Path side_file =
        copy_aside(partition.fs(), log, scanner.base(), scanner.position(), end, partition.directory());
    // A short batch is all that a killed writer leaves, and nobody was told that it was stored.
    if (scanner.stop() != BatchCheck::cut_short) {
      access.notify()(fmt::format("moved {} of an interrupted write to {}",
                                  format_size(end - scanner.position()), side_file));
    }
  }
  log.truncate(scanner.position());
  sync_or_record_failure(access, log);  // Otherwise a power cut could bring old batches back behind new ones.
  return active;
}

}  // namespace klog
