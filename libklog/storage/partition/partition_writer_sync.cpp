// How a PartitionWriter makes its appends durable, and shares a sync with other writers.

#include "libklog/base/out_of_descriptors.h"
#include "libklog/base/scope_exit.h"
#include "libklog/storage/partition/failed_sync.h"
#include "libklog/storage/partition/partition_writer.h"

namespace klog {

void PartitionWriter::begin_write_back() {
  // Whole steps keep the disk's writes large, and away from the pages that are still being filled.
  constexpr int64_t step_bytes = 4 * mib;
  if (!unsynced_) return;
  const FilePosition end(segment_->progress().size.value / step_bytes * step_bytes);
  if (std::exchange(written_back_, end) < end) segment_->log().begin_write_back(end);
}

void PartitionWriter::owe_sync() {
  unsynced_ =
      Unsynced{unsynced_ ? unsynced_->generation : state_.generation, segment_->progress().next_offset};
}

std::optional<PartitionWriter::Sync> PartitionWriter::begin_sync() {
  if (unsynced_ && tail_checkpoint_.generation == unsynced_->generation &&
      tail_checkpoint_.synced.next_offset >= unsynced_->end)
    unsynced_.reset();
  if (!unsynced_) return std::nullopt;
  Sync sync(partition(), access_.lock_for_sync());
  sync.log_ = segment_->shared_log();
  // Only what the log holds before the sync begins is sure to be covered by it.
  sync.covered_ = segment_->progress();
  sync.syncs_name_ = tail_checkpoint_.synced.base != sync.covered_.base;
  sync.bytes_ = sync.covered_.size.value - (sync.syncs_name_ ? 0 : tail_checkpoint_.synced.size.value);
  sync.snapshot_ = transaction_files_.take_due_snapshot(sync.covered_);
  return sync;
}

bool PartitionWriter::Sync::run() {
  try {
    log_->sync();
    if (syncs_name_) partition_->fs().sync_directory(partition_->directory());
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
  if (snapshot_ && !has_failed()) snapshot_->store(*partition_, *log_, file_name::new_snapshot);
  return !has_failed();
}

/// Takes the write lock and reads the tail checkpoint. It fails if the appends that are owed a sync may be
/// gone.
std::pair<FileLock, std::optional<TailCheckpoint>> PartitionWriter::lock_during_sync() {
  const int64_t last_revision = state_.revision;
  FileLock writing = access_.lock_for_write(state_, owes_checkpoint_ ? &entries_ : nullptr);
  if (state_.revision != last_revision) entries_ = {};  // The next append has to check all.
  check_no_sync_has_failed();
  if (state_.generation != unsynced_.value().generation) {
    unsynced_.reset();
    fail(ErrorCode::io, "{} was repaired or truncated before the last records were synced",
         partition().directory());
  }
  return {std::move(writing), load_tail_checkpoint()};
}

void PartitionWriter::finish_sync(const Sync& sync) {
  try {
    if (sync.failure_) std::rethrow_exception(sync.failure_);
  } catch (const OutOfDescriptors&) {
    throw;
  } catch (const Error&) {
    const FileLock writing = access_.lock_after_failed_sync();
    mark_sync_failed();
    throw;
  }
  auto [writing, tail_checkpoint] = lock_during_sync();
  // Another writer's recovery has moved the tail checkpoint, or has put what it cut off into a side file.
  if (owes_checkpoint_ &&
      (!tail_checkpoint || tail_checkpoint->end != tail_checkpoint_.end || !entries_.is_current())) {
    find_end();
    tail_checkpoint = load_tail_checkpoint();
  }
  const bool has_moved_end = catch_up(tail_checkpoint);
  if (unsynced_.value().end <= sync.end()) unsynced_.reset();
  if (!tail_checkpoint) return;
  const bool is_news = tail_checkpoint->synced.next_offset < sync.end();
  if (is_news) tail_checkpoint->synced = sync.covered_;
  if (tail_checkpoint_.synced.next_offset < sync.end()) tail_checkpoint_.synced = sync.covered_;
  if (is_news || has_moved_end) write_tail_checkpoint(*tail_checkpoint);
}

void PartitionWriter::sync_sharing(std::unique_lock<std::mutex>* shared) {
  std::optional<Sync> sync = begin_sync();
  if (!sync) return;
  // While this writer has waited for the sync lock, others may have synced its appends, or added theirs.
  const std::optional<TailCheckpoint> tail_checkpoint = lock_during_sync().second;
  if (tail_checkpoint && tail_checkpoint->synced.next_offset >= unsynced_.value().end) {
    if (sync->snapshot_) sync->snapshot_->store(partition(), *sync->log_, file_name::new_snapshot);
    return unsynced_.reset();
  }
  SegmentProgress& covered = sync->covered_;
  if (tail_checkpoint && tail_checkpoint->end.base == covered.base &&
      tail_checkpoint->end.size > covered.size)
    covered = tail_checkpoint->end;
  sync->syncs_name_ = !tail_checkpoint || tail_checkpoint->synced.base != covered.base;
  {
    if (shared != nullptr) shared->unlock();
    const ScopeExit relock([&] {
      if (shared != nullptr) shared->lock();
    });
    sync->run();
  }
  finish_sync(*sync);
}

Offset PartitionWriter::sync_all(std::unique_lock<std::mutex>* shared) {
  lock_for_write().owe_sync();
  const Offset end = progress().next_offset;
  sync_sharing(shared);
  return end;
}

void PartitionWriter::sync_active_segment(bool with_its_name) {
  try {
    segment_->log().sync();
    if (with_its_name) partition().fs().sync_directory(partition().directory());
  } catch (const OutOfDescriptors&) {
    throw;
  } catch (const Error&) {
    mark_sync_failed();
    throw;
  }
}

void PartitionWriter::check_no_sync_has_failed() const {
  if (state_.sync_failed || sync_failed_) {
    fail(ErrorCode::damaged,
         "{}: a sync has failed, so the disk may have dropped records; run klog-check --repair",
         partition().directory());
  }
}

void PartitionWriter::mark_sync_failed() {
  sync_failed_ = true;
  record_failed_sync(access_);
}

}  // namespace klog
