#include "libklog/storage/partition/partition_writer.h"

#include "libklog/format/checksum.h"
#include "libklog/storage/partition/epoch_history.h"
#include "libklog/storage/partition/missing_segments.h"
#include "libklog/storage/partition/open_transactions.h"
#include "libklog/storage/partition/segment_catalog.h"
#include "libklog/storage/partition/suspect_tail.h"

namespace klog {

PartitionWriter::PartitionWriter(PartitionAccess access, const TopicSettings& settings)
    : access_(std::move(access)),
      settings_(settings),
      tail_checkpoint_file_(open_tail_checkpoint(partition())) {}

void PartitionWriter::lead_under(std::optional<Fence> fence) {
  // Nobody is owed a sync of what was appended under another fence, and a truncation may have removed it.
  if (fence != fence_) unsynced_.reset();
  fence_ = std::move(fence);
  role_ = Role::leader;
}

void PartitionWriter::follow_under(Fence fence) {
  lead_under(std::move(fence));
  role_ = Role::follower;
}

PartitionWriter::WriteGuard PartitionWriter::lock_for_write() {
  const int64_t last_revision = state_.revision;
  const bool may_be_alone = expects_to_be_alone_ && !state_.in_cluster;
  WriteGuard guard(*this, access_.lock_for_write(state_, may_be_alone ? &entries_ : nullptr));
  check_no_sync_has_failed();
  was_alone_ = may_be_alone && is_still_alone(last_revision);
  if (!was_alone_) find_end();
  if (may_have_suspect_tail_ && fence_ && role_ == Role::leader) refuse_suspect_tail();
  return guard;
}

void PartitionWriter::update_manifest(const std::function<void()>& update) {
  best_effort("a segment that is left out is only unguarded, until the next writer or roll enters it",
              update);
  if (!state_.has_manifest) load_state();
}

void PartitionWriter::load_state() {
  state_ = access_.state();
  check_no_sync_has_failed();
}

void PartitionWriter::prepare_to_append() {
  klog::check_fence(partition(), state_, fence_, Role::leader);
  const SegmentProgress& progress = segment_->progress();
  if (state_.revision == 0) {
    // Writing it now also reserves its space, for the day that the disk is full.
    if (!partition().belongs_to_kafka()) state_.gaps_below = progress.next_offset;
    state_.has_transactions = progress.next_offset > Offset(0) && has_own_snapshot(partition());
    access_.store_first(state_);
    load_state();
  }
}

/// Gives a batch its offset, its epoch and perhaps its time.
Batch PartitionWriter::place(std::span<char> bytes, Offset offset) {
  const SegmentProgress& progress = segment_->progress();
  BatchEditor editor(bytes);
  editor.set_base_offset(offset);
  // Kafka may have used later epochs here. In a cluster, only a damaged batch can claim one.
  editor.set_leader_epoch(state_.in_cluster ? state_.leader_epoch
                                            : std::max(state_.leader_epoch, progress.leader_epoch));
  const Batch batch = editor.view();
  if (settings_.log_append_time) {
    editor.set_attributes(batch.attributes() | batch_attribute::log_append_time);
    editor.set_max_timestamp(wall_clock());
    editor.seal();
  }
  if (batch.is_transactional() && !state_.has_transactions) {
    PartitionState state = state_;
    allow_transactions(state);
    store_state(state);
  }
  return batch;
}

OffsetRange PartitionWriter::append_locked(std::span<char> bytes) {
  prepare_to_append();
  const SegmentProgress& progress = segment_->progress();
  const Batch batch = place(bytes, progress.next_offset);
  if (must_roll_before(batch, progress)) roll(progress.next_offset);
  note_epoch(batch.leader_epoch(), batch.base_offset());
  write(batch.bytes());
  return {batch.base_offset(), batch.next_offset()};
}

/// The segment is durable under a temporary name before one rename makes it a part of the log.
void PartitionWriter::append_as_segment(const std::function<std::span<char>()>& next_batch,
                                        const std::function<void(OffsetRange)>& stored) {
  prepare_to_append();
  FileSystem& fs = partition().fs();
  const Path staged = partition().directory() / file_name::staged_segment;
  bool is_published = false;
  try {
    const OffsetRange offsets = stage_segment(staged, next_batch);
    const auto publish = [&] {
      fs.rename(staged, Segment(partition().directory(), offsets.start).log);
      is_published = true;
      unsynced_ = Unsynced{unsynced_ ? unsynced_->generation : state_.generation, offsets.end};
      stored(offsets);
    };
    if (offsets.start == segment_->progress().base) {
      // It replaces an empty segment, whose name counts as synced. Without its stamp, the tail checkpoint has
      // the next recovery sync the name again.
      tail_checkpoint_.cache_stamp = 0;
      tail_checkpoint_file_->write(FilePosition(0), tail_checkpoint_.encode());
      publish();
      find_end();
    } else {
      roll(offsets.start, publish);
    }
  } catch (const Error&) {
    best_effort("the next writer removes the file", [&] { fs.remove(staged); });
    // Until a recovery has gone through, a sync would miss the new segment or its name, and must not
    // acknowledge it.
    if (is_published && !best_effort("the caller hears of the first error", [&] { find_end(); }))
      sync_failed_ = true;
    throw;
  }
  if (state_.has_transactions) {
    best_effort("without a snapshot, readers only scan further",
                [&] { transaction_files_.catch_up(log_for_transactions()); });
  }
}

OffsetRange PartitionWriter::stage_segment(const Path& path,
                                           const std::function<std::span<char>()>& next_batch) {
  partition().fs().remove(path);
  const auto file = partition().fs().open(path, OpenMode::create);
  SegmentProgress planned(segment_->progress().next_offset);
  for (std::span<char> bytes; !(bytes = next_batch()).empty();) {
    const Batch batch = place(bytes, planned.next_offset);
    if (!planned.can_index(batch))
      fail(ErrorCode::too_large, "the records do not fit one segment, which holds 2 GiB and 2^31 offsets");
    file->write(planned.size, batch.bytes());
    planned.add(batch, settings_.index_interval_bytes);
    file->begin_write_back(planned.last_batch);
  }
  file->sync();
  note_epoch(planned.leader_epoch, planned.base);
  return {planned.base, planned.next_offset};
}

/// Batches go out in one write for as long as they share a segment and an epoch.
void PartitionWriter::copy_locked(Bytes batches) {
  klog::check_fence(partition(), state_, fence_, Role::follower);
  announce(batches);
  const char* unwritten = batches.data();
  SegmentProgress planned = segment_->progress();
  for_each_batch(batches, [&](const Batch& batch) {
    const bool rolls = must_roll_before(batch, planned);
    if (rolls || batch.leader_epoch() != noted_epoch_) {
      write({std::exchange(unwritten, batch.bytes().data()), batch.bytes().data()});
      const bool is_far = batch.last_offset() - planned.next_offset > max_index_reach;
      if (rolls) roll(is_far ? batch.base_offset() : planned.next_offset);
      note_epoch(batch.leader_epoch(), batch.knows_base_offset() ? batch.base_offset() : planned.next_offset);
      planned = segment_->progress();
    }
    planned.add(batch, settings_.index_interval_bytes);
  });
  write({unwritten, batches.data() + batches.size()});
}

/// Readers must know of gaps and transactions before they meet them.
void PartitionWriter::announce(Bytes batches) {
  PartitionState state = state_;
  Offset next = segment_->progress().next_offset;
  for_each_batch(batches, [&](const Batch& batch) {
    if (batch.base_offset() < next) {
      fail(ErrorCode::condition_failed, "{}: a batch at offset {} cannot follow offset {}",
           partition().directory(), batch.base_offset(), next - 1);
    }
    if (batch.base_offset() > next) state.gaps_below = std::max(state.gaps_below, batch.base_offset());
    if (batch.is_transactional() && !state.has_transactions) allow_transactions(state);
    next = batch.next_offset();
  });
  store_state(state);
}

void PartitionWriter::allow_transactions(PartitionState& state) {
  if (!may_hold_transactions(partition())) store_first_snapshots(partition(), tail_checkpoint_.synced);
  state.has_transactions = true;
}

const PartitionTransactions& PartitionWriter::transactions() {
  static const PartitionTransactions none;
  if (!state_.has_transactions && !may_hold_transactions(partition())) return none;
  const PartitionTransactions& found = transaction_files_.catch_up(log_for_transactions());
  // No sync may follow that would store it.
  if (state_.has_transactions && tail_checkpoint_.synced == segment_->progress()) {
    if (const auto due = transaction_files_.take_due_snapshot(segment_->progress()))
      due->store(partition(), segment_->log(), file_name::temporary);
  }
  return found;
}

void PartitionWriter::write(Bytes batches) {
  if (batches.empty()) return;
  segment_->append(batches, settings_.index_interval_bytes);
  owe_sync();
  if (state_.has_transactions) transaction_files_.note_appended(log_for_transactions(), batches);
  owes_checkpoint_ = sync_follows_ && was_alone_;
  if (owes_checkpoint_) return;
  segment_->flush_indexes();
  publish_tail_checkpoint();
}

void PartitionWriter::skip_to(Offset offset) {
  klog::check_fence(partition(), state_, fence_, Role::follower);
  if (offset <= segment_->progress().next_offset) return;
  PartitionState state = state_;
  state.gaps_below = std::max(state.gaps_below, offset);
  store_state(state);
  roll(offset);
}

/// A partition that has never had a role has no epochs of klog's making, and any checkpoint there is Kafka's.
void PartitionWriter::note_epoch(LeaderEpoch epoch, Offset start) {
  if (epoch != noted_epoch_ && !state_.topic_id.empty())
    store_epoch_start(partition(), segment_->progress().next_offset, {epoch, start});
  noted_epoch_ = epoch;
}

void PartitionWriter::check_fence() const { klog::check_fence(partition(), state_, fence_, role_); }

void PartitionWriter::set_high_watermark(Offset offset) {
  check_fence();
  offset = std::min(offset, segment_->progress().next_offset);
  if (offset <= tail_checkpoint_.high_watermark) return;
  tail_checkpoint_.high_watermark = offset;
  write_tail_checkpoint(tail_checkpoint_);
}

void PartitionWriter::store_state(const PartitionState& state) {
  if (state == state_) return;
  access_.store_quickly(state);
  load_state();
}

/// Kafka's rules.
bool PartitionWriter::must_roll_before(const Batch& batch, const SegmentProgress& progress) const {
  if (!progress.can_index(batch) || progress.size.value + batch.size() > settings_.segment_bytes) return true;
  if (progress.offset_entries >= settings_.segment_index_bytes / OffsetIndexEntry::size) return true;
  if (progress.time_entries >= settings_.segment_index_bytes / TimeIndexEntry::size - 1) return true;

  if (batch.max_timestamp() < Timestamp()) return false;
  if (progress.first_timestamp < Timestamp())
    return true;  // Its age is unknown, so it could stay open for ever.
  Duration max_age = settings_.segment_age;
  if (const int64_t jitter_ms = std::min(settings_.segment_jitter, max_age).count(); jitter_ms > 0) {
    max_age -= Duration(crc32c(fmt::format("{}/{}", partition().id(), progress.base)) %
                        jitter_ms);  // The same for all writers.
  }
  return batch.max_timestamp() - progress.first_timestamp > max_age;
}

/// `provide_successor` may put a file with batches in the place of the new segment.
void PartitionWriter::roll(Offset base, const std::function<void()>& provide_successor) {
  const bool has_synced_name = tail_checkpoint_.synced.base == segment_->progress().base;
  if (base == segment_->progress().base) {
    // The roll that made it may have been cut short, and the caller may go on to delete what lies before it.
    if (!has_synced_name) sync_active_segment(/*with_its_name=*/true);
    return;
  }
  sync_active_segment(!has_synced_name);
  segment_->close_indexes();
  const bool takes_snapshot =
      state_.has_transactions && transaction_files_.close_segment(log_for_transactions());

  if (provide_successor) provide_successor();
  const SegmentProgress fresh(base);
  ActiveSegment successor(partition().fs(), Segment(partition().directory(), fresh.base));
  successor.resume(fresh, Offset::max(), settings_.index_interval_bytes);
  partition().fs().sync_directory(partition().directory());
  const SegmentProgress& closed = segment_->progress();
  SegmentCatalog::add(partition(), {state_.generation, {closed.base, base}, closed.newest.timestamp});
  const OffsetRange offsets{closed.base, base};
  segment_ = std::move(successor);
  segment_id_ = {};
  tail_checkpoint_.synced = fresh;
  update_manifest([&] { record_closed_segment(access_, state_, offsets); });
  if (takes_snapshot) transaction_files_.begin_segment(log_for_transactions());
  note_directory();
  publish_tail_checkpoint();
}

}  // namespace klog
