#include "libklog/storage/replica/log_cut.h"

#include <algorithm>

#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/partition/epoch_history.h"
#include "libklog/storage/partition/failed_sync.h"
#include "libklog/storage/partition/producer_snapshots.h"
#include "libklog/storage/partition/producer_state_manager.h"
#include "libklog/storage/partition/tail_recovery.h"
#include "libklog/storage/segment/manifest.h"
#include "libklog/storage/segment/segment_scanner.h"
#include "libklog/storage/segment/side_file.h"

namespace klog {
namespace {

/// Only the holder of the write lock enters segments, so they stay out of the manifest until they are gone.
void strike_from_first_of(std::span<const Segment> segments, const PartitionDirectory& partition) {
  if (segments.empty()) return;
  ManifestEditor(partition.fs(), partition.directory()).strike({segments.front().base, Offset::max()});
}

}  // namespace

LogCut::LogCut(PartitionAccess& access, PartitionState state, Offset end)
    : access_(access),
      state_(std::move(state)),
      end_(end),
      old_generation_(state_.generation),
      high_watermark_(partition().tail_checkpoint(state_).value_or(TailCheckpoint()).high_watermark) {
  state_.clean_below = std::min(state_.clean_below, end);
  if (end < std::max(state_.purged_below, state_.purge_covers)) state_.draw_purge_id();
  // A log that ended below its start would skip the offsets in between.
  if (end < state_.log_start) state_.log_start = end;
  store_next_generation();
}

void LogCut::store_next_generation() {
  ++state_.generation;
  access_.store(state_);
  ++state_.revision;
}

void LogCut::remove_companions(const Segment& segment) {
  for (const auto ending : {suffix::offset_index, suffix::time_index, suffix::transaction_index})
    partition().fs().remove(segment.file(ending));
}

void LogCut::move_aside(std::span<const Segment> segments) {
  FileSystem& fs = partition().fs();
  strike_from_first_of(segments, partition());
  for (; !segments.empty(); segments = segments.first(segments.size() - 1)) {
    const Segment& segment = segments.back();
    if (fs.info(segment.log).value_or(FileInfo()).size == 0) {
      remove({&segment, 1});
    } else {
      klog::move_aside(fs, segment.log, segment.base);
      remove_companions(segment);
    }
  }
}

void LogCut::remove(std::span<const Segment> segments) {
  strike_from_first_of(segments, partition());
  for (; !segments.empty(); segments = segments.first(segments.size() - 1)) {
    partition().fs().remove(segments.back().log);
    partition().fs().sync_directory(partition().directory());
    remove_companions(segments.back());
  }
}

void LogCut::shorten(const Segment& segment, FilePosition position, int64_t index_interval_bytes) {
  const auto log = partition().fs().open(segment.log, OpenMode::write);
  const FilePosition size(log->info().size);
  if (position >= size) return;
  copy_aside(partition().fs(), *log, segment.base, position, size, partition().directory());
  SegmentProgress kept(segment.base);
  SegmentScanner scanner(*log, segment.base, partition().gaps_below(state_));
  for (auto batch = scanner.next(); batch && scanner.position() <= position; batch = scanner.next())
    kept.add(*batch, index_interval_bytes);
  // A power cut may tear the truncation. With this checkpoint, what that leaves counts as an interrupted
  // write.
  store_tail_checkpoint(kept);
  log->truncate(position);
  sync_or_record_failure(access_, *log);
}

Offset LogCut::finish(int64_t index_interval_bytes) {
  FileSystem& fs = partition().fs();
  const Path& directory = partition().directory();
  if (partition().segments().empty()) {
    state_.log_start = state_.gaps_below = end_;
    state_.merging = {};
    ManifestEditor(fs, directory).strike({Offset(0), Offset::max()});
    fs.remove(directory / file_name::epoch_checkpoint);
    fs.remove(directory / file_name::epochs);
    fs.remove(directory / file_name::producers);
    remove_snapshots_above(partition(), Offset(-1));
  }
  const ActiveSegment active = recover_tail(access_, state_, std::nullopt, index_interval_bytes);
  const SegmentProgress& progress = active.progress();
  const Offset end = progress.next_offset;
  ManifestEditor(fs, directory).strike({progress.base, Offset::max()});  // Also those that were lost.
  remove_snapshots_above(partition(), end);
  sync_or_record_failure(access_, active.log());
  fs.sync_directory(directory);

  state_.clean_below = std::min(state_.clean_below, progress.base);
  state_.merged_below = std::min(state_.merged_below, end);
  state_.log_start = std::min(state_.log_start, end);
  store_next_generation();  // A reader that came during the cut must seek again too.
  store_epoch_start(partition(), end, {LeaderEpoch(-1), end});
  best_effort("a snapshot of another generation is ignored, and the log is read instead",
              [&] { cut_producer_snapshot(partition(), end, old_generation_, state_.generation); });

  store_tail_checkpoint(progress);
  return end;
}

void LogCut::store_tail_checkpoint(const SegmentProgress& synced) {
  const TailCheckpoint checkpoint{.generation = state_.generation,
                                  .end = synced,
                                  .synced = synced,
                                  .high_watermark = std::min(high_watermark_, synced.next_offset)};
  const auto file =
      partition().fs().open(partition().directory() / file_name::tail_checkpoint, OpenMode::create);
  file->write(FilePosition(0), checkpoint.encode());
  file->sync();
}

}  // namespace klog
