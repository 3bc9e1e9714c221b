#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "libklog/replication/partition/append_request.h"
#include "libklog/replication/partition/commit_tracker.h"
#include "libklog/replication/partition/first_batches.h"
#include "libklog/replication/partition/io_gate.h"
#include "libklog/replication/partition/log_view.h"
#include "libklog/replication/partition/log_writer.h"
#include "libklog/replication/partition/read_request.h"
#include "libklog/replication/partition/transaction_requests.h"
#include "libklog/storage/replica/replica_source.h"

namespace klog {

/// A partition that this server leads: the only way to its log for handlers and coordinators. The object
/// stands for one leader epoch. Once it has resigned it refuses everything, and a later epoch gets a new one.
/// A lone server leads without a fence, and has its high watermark at the log's end.
///
/// Any thread may call it. No call waits for a lock, a sync or a replica. A callback is called once, on any
/// thread, perhaps before its call returns; it must not block, and it may call the partition.
///
/// partition.cpp has the role and the writes, partition_reads.cpp the fetches, partition_offsets.cpp the
/// look-ups of offsets and the trim, and partition_markers.cpp the transactions.
class Partition final : public std::enable_shared_from_this<Partition>, private LogWriter::Owner {
 public:
  using Done = std::function<void(const Outcome&)>;
  template <typename Value>
  using Answer = std::function<void(const Outcome&, const Value&)>;

  /// PartitionTable makes partitions. Only a cluster's partition has `terms`, and reads its files here.
  Partition(PartitionContext& context, std::shared_ptr<const TopicMetadata> topic, int32_t number,
            std::optional<LeaderTerms> terms);

  const TopicPartition& id() const { return directory().id(); }
  const PartitionDirectory& directory() const { return view_->directory(); }
  const std::string& topic_id() const { return topic_id_; }
  std::shared_ptr<const TopicMetadata> topic() const override;
  LeaderEpoch epoch() const { return topic()->partition(id().partition).epoch; }
  /// What each write checks under the write lock. A lone server has none.
  const std::optional<Fence>& fence() const { return writer_.fence(); }

  // Writing.

  /// Queues the batch behind those of earlier calls. If the partition cannot take it now, this throws the
  /// ApiError and calls no callback.
  void append(AppendRequest request);
  /// Tells `done` when all records below `end` are committed, or why that can no longer be promised.
  void when_committed(Offset end, Deadline deadline, Done done);
  /// Tells `done` when the records below `end` are on this disk, whoever has written them.
  void when_synced(Offset end, Deadline deadline, Done done);
  /// Deletes the records below `before`, or with -1 below the high watermark. Answers the log's new start.
  void trim(Offset before, Deadline deadline, Answer<Offset> done);

  // Transactions.

  /// Call it when a transactional batch arrives, before asking the coordinator. See AppendRequest::guard.
  std::shared_ptr<VerificationGuard> guard_transaction(const ProducerFields& producer);
  /// Like append(), and in the same queue.
  void append_marker(MarkerRequest request);
  /// Costs no I/O. It is false from when list_open_transactions() has found none until this server appends to
  /// a transaction.
  bool may_have_open_transactions() const { return may_have_open_transactions_; }
  /// Answers the producers that have an open transaction.
  void list_open_transactions(Answer<ProducerSnapshot> done);
  /// Answers those, and the producers that have written lately.
  void describe_producers(Deadline deadline, Answer<ProducerSnapshot> done);

  // Reading.

  /// The log's bounds. They come from memory while nothing but this object changes the files, and can be a
  /// moment behind another process.
  LogExtent extent() { return view_->extent(); }
  /// From the high watermark to the log's end. A cluster's partition knows that without any I/O.
  OffsetRange uncommitted();
  /// Wakes the listener once, at the next change of the log or of the high watermark, or at the resignation.
  void listen(const std::shared_ptr<PartitionListener>& listener) { view_->listen(listener); }

  /// One partition's share of a consumer's fetch. The listener hears when another read may give more.
  ReadResult read(const ReadRequest& request, const std::shared_ptr<PartitionListener>& listener);
  /// Checks the batches that read() would leave in their file, so that it need not if it comes soon.
  void check_ahead(const ReadRequest& request);
  /// Like read(), for a follower or a copy. A follower's request is also its acknowledgement.
  ReplicaReadResult read_for_replica(const ReplicaReadRequest& request,
                                     const std::shared_ptr<PartitionListener>& listener);
  /// The follower's session has got its answer for this partition, or has forgotten the partition.
  void stop_waiting(BrokerId follower, const FollowerSession& session);
  /// Call it after a follower's session has ended, so that the follower leaves the in-sync set in time.
  void check_sessions();

  // The look-ups show all that other processes have written before the call.
  void list_offset(const OffsetQuery& query, Answer<ListedOffset> done);
  /// Answers where the greatest epoch that is not above `asked` ends, or -1 and -1 for an unknown epoch.
  void end_of_epoch(LeaderEpoch asked, Answer<EpochEnd> done);
  /// Reads the log's bounds from its files, and refuses if records have gone from under this leader.
  LogExtent verified_extent();

  // For whoever reads the files without read(). The checks throw an ApiError, and pass on a lone server.

  /// Refuses, and reports a failure, if records have gone from under this leader. Call it before telling
  /// anybody that the log begins later or ends earlier than they think.
  void check_log_is_whole();
  /// Reports that the files have failed a request. If another replica can take over, this throws the ApiError
  /// that sends the client there.
  void note_failure(const Error& error);

  // The role. None of these touches the disk.

  /// Takes newer metadata of the same topic and leader epoch.
  void see(std::shared_ptr<const TopicMetadata> topic);
  /// Works out the in-sync set of a cluster's partition. `can_follow` tells which brokers may be added.
  InSyncReview propose(const std::function<bool(BrokerId)>& can_follow, bool reaches_store);
  /// How many offsets each follower has yet to confirm.
  std::map<BrokerId, int64_t> lags();
  /// Takes no more writes, and goes on committing those that it has.
  void close() { is_closed_ = true; }
  bool has_resigned() const { return has_resigned_; }
  /// Calls `action` when the partition resigns, or at once if it has.
  void on_resignation(std::function<void()> action);

 private:
  friend class PartitionTable;

  /// How far the last sync for a copy has got. The tail checkpoint tells the same, if it can be written.
  struct CopySync {
    bool is_under_way = false;
    int64_t generation = -1;
    Offset end = {};
    Outcome failure = {};
  };

  void begin();
  void resign();

  std::shared_ptr<void> keep_alive() override { return shared_from_this(); }
  void note_written(const PartitionWriter& writer) override;
  void note_synced(Offset end) override;
  Outcome note_failed_write(const Error& error) override;
  void note_failed_sync(const Error& error) override;

  void queue_append(AppendRequest request, std::shared_ptr<const MarkerRequest> marker);
  Appended append_once(IdempotentWriter& writer, std::span<char> bytes, VerificationGuard* guard,
                       bool restarts_sequence);
  Appended store_marker(IdempotentWriter& writer, std::span<char> bytes, const MarkerRequest& request);
  ProducerSnapshot find_transactional_producers();
  void finish_append(Acks acks, const Appended& appended, const Done& done);
  void publish_watermark();
  Done with_timeout(Deadline deadline, Done done);
  void retry_on_disk(Deadline deadline, std::function<void()> work, Done done);
  void check_leads() const;
  void check_has_caught_up();
  void check_has_state();
  [[noreturn]] void refuse_for_loss(std::string_view what);

  LogExtent extent_around(Offset offset);
  void read_files(const ReadRequest& request, ReadResult& result);
  void serve_follower(const ReplicaReadRequest& request, bool agrees, ReplicaReadResult& result);
  void serve_copy(const ReplicaReadRequest& request, ReplicaReadResult& result);
  Offset synced_for_copy(Offset wanted);
  ReplicaNews search_for_replica(const ReplicaReadRequest& request, Offset below);
  void prepare_for_replica(const ReplicaReadRequest& request, ReplicaNews& news);

  void check_end_is_known(const LogExtent& extent);
  Offset find_trim_bound(Offset before);
  Offset trim_files(Offset before);
  ListedOffset find_offset(const OffsetQuery& query);
  EpochEnd find_epoch_end(LeaderEpoch asked);
  bool read_in_gate(IoGate& gate, const std::shared_ptr<PartitionListener>& listener,
                    const std::function<void()>& read);
  template <typename Value, typename Find>
  void look_up(Find find, Answer<Value> done);

  PartitionContext& context_;
  const std::string topic_id_;
  const std::shared_ptr<LogView> view_;
  const std::unique_ptr<CommitTracker> commits_;  ///< Null on a lone server.
  LogWriter writer_;
  FirstBatches first_batches_;
  VerificationGuards guards_;
  IoGate client_reads_;
  IoGate follower_reads_;  ///< Apart from the clients', so that no consumer makes a follower lag.
  IoGate disk_work_;       ///< For trims, lists of producers, and the syncs that commits and copies ask for.
  std::atomic<bool> is_closed_ = false;
  std::atomic<bool> has_resigned_ = false;
  std::atomic<bool> may_have_open_transactions_ = true;

  mutable std::mutex mutex_;
  std::shared_ptr<const TopicMetadata> topic_;
  std::vector<std::function<void()>> resignation_actions_;
  CopySync copy_sync_;
};

}  // namespace klog
