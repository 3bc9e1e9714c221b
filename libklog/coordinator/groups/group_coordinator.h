#pragma once

#include "libklog/coordinator/groups/group_shard.h"
#include "libklog/coordinator/runtime/coordinator_runtime.h"
#include "libklog/coordinator/runtime/transaction_membership.h"

namespace klog {

using PartitionErrors = std::map<TopicPartition, KafkaError>;

/// The transaction of which a commit is a part.
struct CommittingProducer {
  TransactionMembership* membership;
  TransactionWrite write;  ///< The coordinator fills in the partition.
  Deadline connected_at;   ///< See ConnectionOrder.
};

struct FetchedOffsets {
  GroupOffsets offsets = {};
  Partitions unstable = {};  ///< An open transaction has a commit for these.

  /// Adds what another partition of __consumer_offsets has of the group.
  void merge(FetchedOffsets& other) {
    if (offsets.empty()) offsets = std::move(other.offsets);
    unstable.merge(other.unstable);
  }
};

/// Runs the groups whose partition of __consumer_offsets this broker leads. It checks each request, and
/// passes it to the GroupShard of that partition. Any thread may call it. Stop the queues before destroying
/// it.
class GroupCoordinator {
 public:
  GroupCoordinator(const LogDirectory& directory, ServerQueues& queues, MetadataCache& metadata,
                   PartitionTable& partitions, const Notify& log, const GroupLimits& limits);

  /// Loads the partitions that this broker leads already, and waits for that. So a server holds the locks of
  /// the groups that had members before it says that it is ready. Other partitions are loaded at first use.
  void start();

  const GroupLimits& limits() const { return context_.limits; }

  /// All that a member of the consumer protocol sends. If nothing changes for the member, the answer comes at
  /// once. Otherwise it comes when the change is committed. A refusal may be in the result.
  void consumer_heartbeat(const std::string& group, const ConsumerHeartbeat& beat, const TopicViewer& viewer,
                          const Reply<HeartbeatResult>& reply);

  /// Fills in `join.fresh_id`. The answer comes when the other members have joined too.
  void join(const std::string& group, Join join, const Reply<JoinResult>& reply);
  /// The answer comes when the leader has sent the assignment.
  void sync(const std::string& group, Sync sync, const Reply<SyncResult>& reply);
  /// Once the group's partition is loaded, the answer comes at once and without any I/O.
  void heartbeat(const std::string& group, const Caller& caller, const Reply<>& reply);
  /// Without an error, the answer has one entry for each caller.
  void leave(const std::string& group, std::vector<Caller> callers,
             const Reply<std::vector<GroupError>>& reply);

  /// Stores `offsets`, also those that are negative or beyond the end, and binds them to their topics' ids.
  /// An offset that has a topic's id already is stored only for that topic. The answer's error applies to
  /// each partition that has none of its own.
  void commit(const std::string& group, const Caller& caller, GroupOffsets offsets,
              const Reply<PartitionErrors>& reply);
  /// Like commit(), but the offsets count only once the producer's transaction commits. The answer may also
  /// be an error of TransactionMembership::confirm(), or `delayed_request`.
  void commit_in_transaction(const std::string& group, const Caller& caller,
                             const CommittingProducer& producer, GroupOffsets offsets,
                             const Reply<PartitionErrors>& reply);
  /// Answers the group's partition of __consumer_offsets, whoever leads it. A lone server creates it.
  void locate(const std::string& group, const Reply<TopicPartition>& reply);
  /// Whether a caller that names a member may fetch the group's offsets.
  void admit_fetch(const std::string& group, const Caller& caller, const Reply<>& reply);
  void fetch_offsets(const std::string& group, const Reply<FetchedOffsets>& reply);
  /// Like fetch_offsets(), at the cost of these partitions alone. The answer may hold others too.
  void fetch_offsets_in(const std::string& group, Partitions partitions, const Reply<FetchedOffsets>& reply);
  void remove_offsets(const std::string& group, Partitions partitions, const Reply<PartitionErrors>& reply);

  /// The answer is empty if there is no such group.
  void describe(const std::string& group, const Reply<std::optional<GroupSummary>>& reply);
  /// Clients ask every broker, and each answers for the groups that it coordinates.
  void list(const Reply<GroupSummaries>& reply);
  void remove(const std::string& group, const Reply<>& reply);

  /// For the metrics: the stored groups of all partitions that can be read before the deadline. It waits.
  StoredGroups await_stored_groups(Deadline deadline);

 private:
  template <typename Result>
  using Request = std::function<Result(GroupShard&, ShardOperation&)>;

  template <typename... Result>
  void answering_errors(const Reply<Result...>& reply, const std::function<void()>& work);
  template <typename Result>
  void ask_home(const std::string& group, KafkaError without_topic, Request<Result> request,
                const Reply<Result>& reply);
  template <typename Groups>
  void ask_all(Request<Groups> request, const Reply<Groups>& reply);
  void ask_for_offsets(const std::string& group, const Request<StoredGroups>& request,
                       const Reply<FetchedOffsets>& reply);
  void await_shards(const Request<void>& visit, Deadline deadline);

  std::shared_ptr<GroupShard> find_loaded_home(const std::string& group);
  std::optional<int32_t> find_home(const std::string& group);
  int32_t prepare_home(const std::string& group);
  void run_at_home(const std::string& group, Request<void> request, const Reply<>& done);
  using StoreOffsets = std::function<void(const GroupOffsets& valid, const Reply<>& done)>;
  void check_and_store(const std::string& group, GroupOffsets offsets, const StoreOffsets& store,
                       const Reply<PartitionErrors>& reply);
  void run_in_transaction(int32_t home, CommittingProducer producer, const Request<void>& request,
                          Deadline deadline, const Reply<>& done);
  void after_records_are_durable(const GroupOffsets& offsets, const Reply<>& done);

  MetadataCache& metadata_;
  PartitionTable& partitions_;
  GroupShard::Context context_;
  std::atomic<int32_t> count_of_homes_ = 0;  ///< As the last request has found it, for heartbeats.
  CoordinatorRuntime<GroupShard> runtime_;
};

}  // namespace klog
