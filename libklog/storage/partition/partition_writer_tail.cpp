// How a PartitionWriter finds the log's end after other writers or a crash, and keeps the tail checkpoint.

#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/partition/log_tail.h"
#include "libklog/storage/partition/missing_segments.h"
#include "libklog/storage/partition/partition_writer.h"
#include "libklog/storage/partition/suspect_tail.h"
#include "libklog/storage/partition/tail_recovery.h"

namespace klog {
namespace {

bool may_have_lost_writes(const PartitionDirectory& partition,
                          const std::optional<TailCheckpoint>& tail_checkpoint) {
  const auto directory = partition.fs().info(partition.directory());
  return !tail_checkpoint || !directory || !end_is_intact(*tail_checkpoint, *directory);
}

}  // namespace

/// Another writer's append changes the segment's size, its roll the directory, and a repair or a new role the
/// state. Two things show only in the tail checkpoint. One is its sync, so that is read until others' appends
/// are synced. The other is that it has indexed this writer's appends, so that is read before they are
/// indexed here.
bool PartitionWriter::is_still_alone(int64_t last_revision) {
  return entries_.is_current() && state_.revision == last_revision && segment_ && segment_->is_indexed() &&
         tail_checkpoint_.generation == state_.generation &&
         tail_checkpoint_.synced.next_offset >= others_end_ && (sync_follows_ || !owes_checkpoint_) &&
         FilePosition(segment_->log().size()) == segment_->progress().size;
}

/// Writes the index entries that were left for later, and moves the end of `tail_checkpoint`, which was just
/// read under the write lock. Returns true if the caller has to write that back.
bool PartitionWriter::catch_up(std::optional<TailCheckpoint>& tail_checkpoint) {
  if (!std::exchange(owes_checkpoint_, false)) return false;
  if (tail_checkpoint && tail_checkpoint->generation == tail_checkpoint_.generation &&
      segment_->is_indexed() && tail_checkpoint->end == tail_checkpoint_.end) {
    segment_->flush_indexes();
    if (segment_->is_indexed()) tail_checkpoint_.end = tail_checkpoint->end = segment_->progress();
    return segment_->is_indexed();
  }
  segment_->abandon_indexes();
  return false;
}

/// Learns from the files where the log ends, and cleans up after a writer that was killed.
void PartitionWriter::find_end() {
  EntryCheck entries = std::exchange(entries_, {});  // After a failure, the next lock checks all.
  const Offset own_end = segment_ ? segment_->progress().next_offset : Offset(-1);
  // A recovery, another writer's or this one, takes bad bytes beyond the tail checkpoint for a torn write. If
  // it cuts off appends of this writer, no sync may acknowledge them.
  const bool has_exposed_appends = owes_checkpoint_ && state_.generation == tail_checkpoint_.generation;
  if (has_exposed_appends && !bears_out(segment_->log(), segment_->progress())) sync_failed_ = true;
  check_no_sync_has_failed();
  auto tail_checkpoint = load_tail_checkpoint();
  if (catch_up(tail_checkpoint)) write_tail_checkpoint(*tail_checkpoint);
  if (nothing_to_recover(tail_checkpoint)) {
    tail_checkpoint_ = *tail_checkpoint;
    segment_->adopt(tail_checkpoint_.end);
  } else {
    may_have_suspect_tail_ = state_.in_cluster;
    // A power cut may have taken any entry that was not synced. This comes before the tail checkpoint forgets
    // the cut.
    if (state_.has_manifest && may_have_lost_writes(partition(), tail_checkpoint))
      update_manifest([&] { record_segments(access_); });
    recover(tail_checkpoint);
    if (has_exposed_appends && segment_->progress().next_offset < own_end) sync_failed_ = true;
    check_no_sync_has_failed();
    update_manifest([&] {
      if (!is_manifest_current(partition(), state_, segment_->progress().base)) record_segments(access_);
    });
  }
  if (segment_->progress().next_offset != own_end) others_end_ = segment_->progress().next_offset;
  entries.note_checked();
  entries_ = entries;
}

/// A leader would give out offsets again that it has lost, and its followers would not notice.
void PartitionWriter::refuse_suspect_tail() {
  if (has_noted_suspect_tail(partition()))
    throw Fenced(fmt::format("{} may have lost its last records", partition().directory()));
  may_have_suspect_tail_ = false;
}

/// Asking for no more than a tail checkpoint of this version has saves the second read that finds the file's
/// end.
std::optional<TailCheckpoint> PartitionWriter::load_tail_checkpoint() {
  static const size_t usual_bytes = TailCheckpoint().encode().size();
  std::optional<TailCheckpoint> tail_checkpoint;
  best_effort("the whole file is read next", [&] {
    tail_checkpoint =
        TailCheckpoint::decode(read_range(*tail_checkpoint_file_, FilePosition(0), usual_bytes));
  });
  return tail_checkpoint && tail_checkpoint->generation == state_.generation
             ? tail_checkpoint
             : read_tail_checkpoint(*tail_checkpoint_file_, state_);
}

void PartitionWriter::write_tail_checkpoint(const TailCheckpoint& tail_checkpoint) {
  best_effort("a checkpoint that stays behind only costs the next writer a scan",
              [&] { tail_checkpoint_file_->write(FilePosition(0), tail_checkpoint.encode()); });
}

/// True if the last writer finished its write, in the segment that is open here.
bool PartitionWriter::nothing_to_recover(const std::optional<TailCheckpoint>& tail_checkpoint) {
  if (!tail_checkpoint || !segment_ || !segment_->is_indexed() ||
      tail_checkpoint->generation != tail_checkpoint_.generation)
    return false;
  const SegmentProgress& end = tail_checkpoint->end;
  if (end.base != segment_->progress().base) return false;
  const auto named = partition().fs().info(segment_->log().path());
  if (!named || FilePosition(named->size) != end.size) return false;
  if (named->id != segment_id_) segment_id_ = segment_->log().info().id;
  return named->id == segment_id_ &&
         (end.empty() || !partition().fs().exists(Segment(partition().directory(), end.next_offset).log));
}

void PartitionWriter::recover(const std::optional<TailCheckpoint>& tail_checkpoint) {
  noted_epoch_.reset();
  segment_id_ = {};
  // The open segment stays until its successor is: a sync that is still owed needs it.
  try {
    segment_ = recover_tail(access_, state_, tail_checkpoint, settings_.index_interval_bytes);
  } catch (const Error&) {
    tail_checkpoint_.generation =
        -1;  // The indexes may have been cut, so the next write must not take the short way.
    throw;
  }
  transaction_files_.forget();
  if (state_.has_transactions &&
      (may_have_lost_writes(partition(), tail_checkpoint) || tail_checkpoint->end != segment_->progress())) {
    best_effort("the next abort or roll completes the transaction index",
                [&] { transaction_files_.catch_up(log_for_transactions()); });
  }
  tail_checkpoint_.high_watermark = {};
  if (!tail_checkpoint) return begin_tail_checkpoint();
  tail_checkpoint_ = *tail_checkpoint;
  tail_checkpoint_.high_watermark =
      std::min(tail_checkpoint_.high_watermark, segment_->progress().next_offset);
  // Kafka may have cut the log since.
  if (tail_checkpoint_.synced.next_offset > segment_->progress().next_offset) return begin_tail_checkpoint();
  if (tail_checkpoint_.cache_stamp == 0) return begin_tail_checkpoint();
  note_directory();
  // With the new stamp, nobody would suspect a tail any more that lies beyond what the tail checkpoint counts
  // as synced.
  if (state_.in_cluster && tail_checkpoint_.cache_stamp != tail_checkpoint->cache_stamp &&
      tail_checkpoint_.synced != segment_->progress()) {
    const int64_t generation = std::exchange(tail_checkpoint_.generation, -1);
    sync_active_segment(/*with_its_name=*/tail_checkpoint_.synced.base != segment_->progress().base);
    tail_checkpoint_.synced = segment_->progress();
    tail_checkpoint_.generation = generation;
  }
  publish_tail_checkpoint();
}

/// Without a tail checkpoint, a write that a power cut tears could not be told from damage. So it is on the
/// disk first, and with it the names of the partition and the log directory, whose maker may have been killed
/// before it synced them.
void PartitionWriter::begin_tail_checkpoint() {
  FileSystem& fs = partition().fs();
  tail_checkpoint_.generation = -1;
  fs.remove(partition().directory() / file_name::segments);  // It may tell of a log that has been replaced.
  sync_active_segment(/*with_its_name=*/true);
  const Path log_directory = parent_of(partition().directory());
  fs.sync_directory(log_directory);
  unless_error(ErrorCode::not_permitted, [&] { fs.sync_directory(log_directory / ".."); });
  tail_checkpoint_.synced = segment_->progress();
  tail_checkpoint_.generation = state_.generation;
  tail_checkpoint_.cache_stamp = 0;  // It gets one once it is synced, so that the next writer can tell.
  publish_tail_checkpoint();
  tail_checkpoint_file_->sync();
  note_directory();
  publish_tail_checkpoint();
}

/// A writer that was killed while it staged a segment has changed the directory, so only then is there a file
/// to look for, or after a power cut, which may have undone its removal.
void PartitionWriter::note_directory() {
  FileSystem& fs = partition().fs();
  auto directory = fs.info(partition().directory());
  if (directory &&
      (directory->modified.time_since_epoch().count() != tail_checkpoint_.directory_modified_ns ||
       !end_is_intact(tail_checkpoint_, *directory))) {
    best_effort("the file only takes room", [&] {
      const Path staged = partition().directory() / file_name::staged_segment;
      if (fs.exists(staged) && fs.remove(staged)) directory = fs.info(partition().directory());
    });
  }
  if (directory) {
    tail_checkpoint_.cache_stamp = directory->cache_stamp;
    tail_checkpoint_.directory_modified_ns = directory->modified.time_since_epoch().count();
  }
}

/// Without complete indexes the tail checkpoint stays behind, so that the next writer's scan brings them up
/// to date.
void PartitionWriter::publish_tail_checkpoint() {
  owes_checkpoint_ = false;
  if (!segment_->is_indexed()) return;
  tail_checkpoint_.end = segment_->progress();
  write_tail_checkpoint(tail_checkpoint_);
}

}  // namespace klog
