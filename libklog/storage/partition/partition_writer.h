#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "libklog/storage/directory/partition_access.h"
#include "libklog/storage/fs/entry_check.h"
#include "libklog/storage/partition/fence.h"
#include "libklog/storage/partition/transaction_files.h"
#include "libklog/storage/segment/active_segment.h"
#include "libklog/storage/topic/topic_settings.h"

namespace klog {

/// Appends to a partition, taking the write lock in turn with any number of other writers, and cleans up
/// after those that were killed. For one thread.
class PartitionWriter {
 public:
  /// Holds the write lock, and knows where the log ends. Do nothing slow while it lives.
  class WriteGuard {
   public:
    Offset next_offset() const { return writer_->segment_->progress().next_offset; }
    int64_t generation() const { return writer_->state_.generation; }
    const PartitionState& state() const { return writer_->state_; }
    Offset high_watermark() const { return writer_->tail_checkpoint_.high_watermark; }
    /// The log is on the disk below this offset.
    Offset synced() const { return writer_->tail_checkpoint_.synced.next_offset; }
    /// How far the active segment has got.
    const SegmentProgress& progress() const { return writer_->segment_->progress(); }

    /// Gives a sealed v2 batch its offsets and stores it. If it throws, the batch is not in the log.
    OffsetRange append(std::span<char> batch) { return writer_->append_locked(batch); }
    /// Like append(), for batches that must be stored all or none, whatever stops the writer. They begin a
    /// new segment, which may exceed segment.bytes. More than a segment can hold is an ErrorCode::too_large.
    /// `next_batch` returns an empty span after the last. `stored` is called as soon as the log has them,
    /// which an error may still follow.
    void append_as_segment(const std::function<std::span<char>()>& next_batch,
                           const std::function<void(OffsetRange)>& stored) {
      writer_->append_as_segment(next_batch, stored);
    }
    /// Ends a producer's transaction. It checks neither that one is open nor the producer's epoch.
    OffsetRange append_marker(const TransactionMarker& marker) {
      std::string batch = encode_marker(marker, wall_clock());
      return append(batch);
    }
    /// The partition's open transactions and its producers' epochs, whoever has written them. The first call
    /// reads the log from its last snapshot on. The result is valid until the next change to the log.
    const PartitionTransactions& transactions() { return writer_->transactions(); }
    /// For a follower: stores checked batches unchanged. They rise from next_offset() on, perhaps with gaps.
    void copy(Bytes batches) { writer_->copy_locked(batches); }
    /// For a follower: lets the log go on at `offset`, beyond a gap.
    void skip_to(Offset offset) { writer_->skip_to(offset); }
    /// Syncs and closes the active segment and begins the next, unless it is empty. It needs no free space.
    void roll() { writer_->roll(next_offset()); }

    /// Throws what an append would about the partition's topic id, role and epoch.
    void check_fence() const { writer_->check_fence(); }
    /// Checks the fence too. The high watermark moves only forwards, and never beyond the end.
    void set_high_watermark(Offset offset) { writer_->set_high_watermark(offset); }
    /// Has the next sync cover all that the log holds now, whoever has appended it.
    void owe_sync() { writer_->owe_sync(); }
    /// Durably replaces the state with a changed copy of it.
    void store(const PartitionState& state) { writer_->store_state(state); }

   private:
    friend class PartitionWriter;
    WriteGuard(PartitionWriter& writer, FileLock lock) : writer_(&writer), lock_(std::move(lock)) {}

    PartitionWriter* writer_;
    FileLock lock_;
  };

  /// A sync between begin_sync() and finish_sync(). It holds the sync lock, and must not outlive its writer.
  class Sync {
   public:
    /// Waits for the disk. Any thread may call it, while the writer goes on appending. Returns false after a
    /// failure, which finish_sync() records and throws.
    bool run();
    /// The sync covers the log below this offset.
    Offset end() const { return covered_.next_offset; }
    bool has_failed() const { return failure_ != nullptr; }
    /// How much of the log has been written since the last sync.
    int64_t bytes() const { return bytes_; }
    /// Sets the disk to work without waiting, so that the syncs of several logs overlap.
    void begin_write_back() { log_->begin_write_back(covered_.size); }

   private:
    friend class PartitionWriter;
    Sync(const PartitionDirectory& partition, FileLock lock)
        : partition_(&partition), lock_(std::move(lock)) {}

    const PartitionDirectory* partition_;
    FileLock lock_;
    std::shared_ptr<File> log_;  ///< The writer may roll meanwhile.
    SegmentProgress covered_;
    int64_t bytes_ = 0;
    bool syncs_name_ = false;
    std::optional<TransactionFiles::DueSnapshot> snapshot_;
    std::exception_ptr failure_;
  };

  PartitionWriter(PartitionAccess access, const TopicSettings& settings);

  PartitionAccess& access() { return access_; }
  void configure(const TopicSettings& settings) { settings_ = settings; }
  /// For a writer that stays for long, as a rule alone. Outside a cluster it then takes the write lock with
  /// fewer calls, for as long as nobody else changes the partition.
  void expect_to_be_alone() { expects_to_be_alone_ = true; }
  /// While this is set, the caller acknowledges an append only after a sync that follows at once. A writer
  /// that is alone then leaves the indexes and the tail checkpoint to the end of that sync. To others, the
  /// log looks meanwhile as if its writer had been killed.
  void set_sync_follows(bool follows) { sync_follows_ = follows; }

  /// Every later append checks `fence` under the write lock, and throws Fenced if it does not hold. Without
  /// one, a follower or a cluster's partition refuses.
  void lead_under(std::optional<Fence> fence);
  /// Like lead_under(), for a writer that copies a leader's log.
  void follow_under(Fence fence);

  /// Waits for the write lock. Damage at the end of the log, or an earlier failed sync, is an
  /// ErrorCode::damaged.
  WriteGuard lock_for_write();
  OffsetRange append(std::span<char> batch) { return lock_for_write().append(batch); }

  /// For a writer that will sync later: keeps the disk busy meanwhile. It is cheap to call after each write.
  void begin_write_back();
  /// Returns once all that this writer has appended is on the disk. No WriteGuard may be alive.
  void sync() { sync_sharing(nullptr); }
  /// Like sync(), for what anyone has appended. Returns the offset below which the log is on the disk.
  /// Threads that share this writer pass the mutex that guards it: it is let go while the disk is awaited, so
  /// that they can append, but not sync, meanwhile.
  Offset sync_all(std::unique_lock<std::mutex>* shared = nullptr);

  /// The first step of a sync in three, for a server that waits for the disk on another thread. Returns
  /// nothing if the writer knows that its appends are on the disk. No other sync may be under way.
  std::optional<Sync> begin_sync();
  /// Records the outcome of Sync::run(). After a LockHeld it may be called again.
  void finish_sync(const Sync& sync);

  // The partition as it was when this writer last held the write lock.
  const PartitionState& state() const { return state_; }
  const SegmentProgress& progress() const { return segment_->progress(); }
  Offset high_watermark() const { return tail_checkpoint_.high_watermark; }
  Offset synced() const { return tail_checkpoint_.synced.next_offset; }
  bool is_sync_owed() const { return unsynced_.has_value(); }
  /// Whether WriteGuard::transactions() is likely to read the log.
  bool lacks_transactions() const { return state_.has_transactions && !transaction_files_.is_loaded(); }

 private:
  /// What this writer has appended and not yet seen synced.
  struct Unsynced {
    int64_t generation;
    Offset end;
  };

  const PartitionDirectory& partition() const { return access_.partition(); }

  void update_manifest(const std::function<void()>& update);
  void load_state();
  void check_no_sync_has_failed() const;
  std::optional<TailCheckpoint> load_tail_checkpoint();
  void write_tail_checkpoint(const TailCheckpoint& tail_checkpoint);
  bool is_still_alone(int64_t last_revision);
  bool catch_up(std::optional<TailCheckpoint>& tail_checkpoint);
  void find_end();
  bool nothing_to_recover(const std::optional<TailCheckpoint>& tail_checkpoint);
  void recover(const std::optional<TailCheckpoint>& tail_checkpoint);
  void begin_tail_checkpoint();
  void note_directory();
  void publish_tail_checkpoint();

  void prepare_to_append();
  Batch place(std::span<char> bytes, Offset offset);
  OffsetRange append_locked(std::span<char> bytes);
  void append_as_segment(const std::function<std::span<char>()>& next_batch,
                         const std::function<void(OffsetRange)>& stored);
  OffsetRange stage_segment(const Path& path, const std::function<std::span<char>()>& next_batch);
  void copy_locked(Bytes batches);
  void announce(Bytes batches);
  void allow_transactions(PartitionState& state);
  TransactionFiles::Log log_for_transactions() const { return {partition(), state_, segment_->progress()}; }
  const PartitionTransactions& transactions();
  void write(Bytes batches);
  void skip_to(Offset offset);
  void note_epoch(LeaderEpoch epoch, Offset start);
  void check_fence() const;
  void refuse_suspect_tail();
  void set_high_watermark(Offset offset);
  void store_state(const PartitionState& state);
  bool must_roll_before(const Batch& batch, const SegmentProgress& progress) const;
  void roll(Offset base, const std::function<void()>& provide_successor = {});
  void owe_sync();
  std::pair<FileLock, std::optional<TailCheckpoint>> lock_during_sync();
  void sync_sharing(std::unique_lock<std::mutex>* shared);
  void sync_active_segment(bool with_its_name);
  void mark_sync_failed();

  PartitionAccess access_;
  TopicSettings settings_;
  std::unique_ptr<File> tail_checkpoint_file_;
  PartitionState state_;
  TailCheckpoint tail_checkpoint_;
  std::optional<ActiveSegment> segment_;
  FileId segment_id_;  ///< Of the active segment's log, once somebody has asked.
  std::optional<Unsynced> unsynced_;
  FilePosition written_back_;
  TransactionFiles transaction_files_;
  std::optional<Fence> fence_;
  Role role_ = Role::leader;
  std::optional<LeaderEpoch> noted_epoch_;  ///< The epoch checkpoint is known to end with it.
  bool may_have_suspect_tail_ = false;      ///< Since the last recovery, nobody has looked for klog.doubt.
  bool sync_failed_ = false;                ///< Remembered here too, as a failing disk may not take the mark.

  bool expects_to_be_alone_ = false;
  bool sync_follows_ = false;
  EntryCheck entries_;
  Offset others_end_;             ///< Where the log ended when this writer last found others' appends.
  bool was_alone_ = false;        ///< At the last lock_for_write(), nobody else had changed anything.
  bool owes_checkpoint_ = false;  ///< The indexes and the tail checkpoint lack this writer's last appends.
};

}  // namespace klog
