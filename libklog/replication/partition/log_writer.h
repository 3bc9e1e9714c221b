#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "libklog/metadata/store/topic_metadata.h"
#include "libklog/replication/partition/lock_retry.h"
#include "libklog/replication/partition/partition_context.h"
#include "libklog/storage/partition/idempotent_writer.h"
#include "libklog/storage/partition/relocation.h"

namespace klog {

/// Carries out the writes to one partition in their order, with one sync for all who wait. Any thread may
/// call it, and no call blocks.
///
/// The work is done in rounds, one at a time: end a sync, write what is queued, begin a sync, close. The wait
/// for the disk is a task of its own, so that writes go on meanwhile. A partition therefore takes two threads
/// at most, and none while another process holds its lock. On a lone server, a sync that somebody waits for
/// begins when SyncRounds gives it its turn.
class LogWriter {
 public:
  using Done = std::function<void(const Outcome&)>;

  /// The partition that the writer is a part of. The writer calls it from a round, and holds no mutex then.
  class Owner {
   public:
    virtual ~Owner() = default;

    virtual std::shared_ptr<void> keep_alive() = 0;
    virtual std::shared_ptr<const TopicMetadata> topic() const = 0;
    virtual void note_written(const PartitionWriter& writer) = 0;
    virtual void note_synced(Offset end) = 0;
    /// Returns what the client is told.
    virtual Outcome note_failed_write(const Error& error) = 0;
    virtual void note_failed_sync(const Error& error) = 0;
  };

  struct Write {
    /// Takes the write lock. It runs again if somebody else holds that, or if the partition has moved.
    std::function<void(IdempotentWriter&)> work;
    Done done;
    /// If set and false, the write is dropped without a call of `done`.
    std::function<bool()> is_wanted = {};
    bool appends = false;             ///< A sync then follows within a second.
    bool needs_producers = false;     ///< The first such write loads their state, which may take long.
    bool awaits_sync = false;         ///< If the write succeeds, `done` calls sync().
    bool expects_more = false;        ///< That sync may wait a moment for more writes.
    bool needs_transactions = false;  ///< As `needs_producers`.
  };

  LogWriter(PartitionContext& context, Owner& owner, const PartitionDirectory& directory,
            std::optional<Fence> fence)
      : context_(context), owner_(owner), directory_(directory), fence_(std::move(fence)) {}

  const std::optional<Fence>& fence() const { return fence_; }

  void write(Write write);
  /// Syncs as soon as it can. Only the `done` of a write that has succeeded may call it.
  void sync(Done done);
  /// Refuses the queued writes and all later ones, and then syncs and closes.
  void retire();
  /// Finishes on the calling thread, once no round can run any more.
  void stop(bool syncs);

  // For OpenWriters.
  void admit();
  void evict();

 private:
  using Guard = std::unique_lock<std::mutex>;
  /// Whether OpenWriters lets the files be open.
  enum class Room { none, requested, granted };
  /// Whether SyncRounds lets the next sync begin.
  enum class Turn { none, requested, granted, granted_in_company };

  struct Sync {
    PartitionWriter::Sync files;
    std::optional<ProducerTable::Snapshot> producers;
    std::vector<Done> waiters;
    int64_t generation;
    bool has_run = false;  ///< Guarded by mutex_.
    bool was_quick = false;
  };

  std::shared_ptr<LogWriter> shared() { return {owner_.keep_alive(), this}; }
  Deadline next_work() const;
  Deadline next_round() const;
  void schedule(Guard guard);
  void run_round_here(Guard guard);
  bool is_likely_to_block() const;
  void run_round();

  bool is_ready(LockRetry& retry);
  bool attempt(LockRetry& retry, const std::function<void()>& work);
  void open();
  bool has_moved() const;
  void run_writes();
  bool run_write(const Write& write);
  bool is_dirty() const { return sync_due_ != no_deadline; }
  void sync_by(Deadline due);
  bool has_turn();
  void take_turn(bool has_company);
  Turn end_turn();
  void begin_sync(bool is_closing);
  void run_sync(Sync& sync);
  void finish_sync();
  void take_back_sync();
  void fail_sync(const Error& error);
  void close();

  PartitionContext& context_;
  Owner& owner_;
  const PartitionDirectory& directory_;
  const std::optional<Fence> fence_;

  std::mutex mutex_;
  std::list<Write> writes_;
  Room room_ = Room::none;
  Turn turn_ = Turn::none;
  bool wants_close_ = false;
  bool is_retired_ = false;
  bool is_in_round_ = false;
  std::optional<Executor::Timer> timer_;

  // The rest belongs to the round. Between rounds, whoever holds the mutex may read it.
  std::unique_ptr<IdempotentWriter> writer_;
  std::unique_ptr<Sync> sync_;
  std::vector<Done> sync_waiters_;
  Deadline sync_due_ = no_deadline;  ///< Set while there are writes that no sync has taken on.
  int64_t unsynced_generation_ = 0;  ///< The log's generation at the first of those writes.
  bool is_urgent_ = false;           ///< One of those writes has expected no more.
  bool is_disk_quick_ = false;       ///< The last sync has taken so little that no other thread was worth it.
  LockRetry write_retry_;
  LockRetry sync_retry_;
  FileId opened_directory_;  ///< The directory that the last writer was opened in.
  MovePatience patience_;
};

}  // namespace klog
