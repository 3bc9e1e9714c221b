#pragma once

#include "libklog/coordinator/groups/active_consumer_groups.h"
#include "libklog/coordinator/groups/visible_topics.h"
#include "libklog/coordinator/runtime/connection_order.h"
#include "libklog/group/committed_offsets.h"

namespace klog {

/// The state machine of one partition of __consumer_offsets: its groups' offsets, as replayed from the log,
/// and their members. It writes for a group only under the group's lock, so local tools may change a group
/// whenever it has no members here. A request that is refused throws an ApiError.
class GroupShard final : public StateMachine {
 public:
  /// What the shards of one coordinator share.
  struct Context {
    LogDirectory directory;
    MetadataCache& metadata;
    TopicIdLookup topic_ids;
    GroupLimits limits;
    Notify log;
    GroupUsage usage = {};
  };

  GroupShard(Context& context, PartitionDirectory home)
      : context_(context),
        home_(std::move(home)),
        active_(context.limits, context.usage, context.log),
        consumers_(context.limits, context.usage, active_, context.log) {}

  void replay(const FetchedBatch& fetched) override;
  void forget_replayed() override { replayed_.emplace(); }
  int64_t replayed_bytes() const override { return replayed_->bytes(); }
  /// Takes back the members that the last coordinator has stored.
  void start(ShardOperation& operation) override;
  Deadline next_tick() override { return std::min(active_.next_tick(), consumers_.next_tick()); }
  void tick(ShardOperation& operation) override;
  void expire(ShardOperation& operation) override;

  // If these two throw, they have not taken the reply.
  void join(ShardOperation& operation, const std::string& group, Join join, Reply<JoinResult> reply);
  void sync(ShardOperation& operation, const std::string& group, Sync sync, Reply<SyncResult> reply);
  std::vector<GroupError> leave(ShardOperation& operation, const std::string& group,
                                const std::vector<Caller>& callers);
  HeartbeatResult consumer_heartbeat(ShardOperation& operation, const std::string& group,
                                     const ConsumerHeartbeat& beat, TopicSource& topics);

  // Any thread may call these three, outside an operation.
  GroupError heartbeat(const std::string& group, const Caller& caller);
  /// Nothing if the heartbeat needs consumer_heartbeat().
  std::optional<HeartbeatResult> quiet_heartbeat(const std::string& group, const ConsumerHeartbeat& beat,
                                                 TopicSource& topics);
  void note_lost_answer(const std::string& group, const std::string& member_id) {
    consumers_.visit(group, [&](ConsumerGroup& state) { state.note_lost_answer(member_id); });
  }

  /// Whether a caller that speaks as a member may fetch offsets. Only the consumer protocol checks that.
  GroupError admit_fetch(ShardOperation& operation, const std::string& group, const Caller& caller);

  void commit(ShardOperation& operation, const std::string& group, const Caller& caller,
              const GroupOffsets& offsets);
  /// Like commit(), in the transaction of the operation's producer. `connected_at` is set if the producer's
  /// epoch does not tell its transactions apart.
  void commit_in_transaction(ShardOperation& operation, const std::string& group, const Caller& caller,
                             const GroupOffsets& offsets, std::optional<Deadline> connected_at);
  /// The partitions for which an open transaction has a commit of the group, as of the last read.
  Partitions unstable(const std::string& group) const;
  /// The groups that still count, without the offsets of deleted topics. With `only`, that group alone.
  StoredGroups read(ShardOperation& operation, const std::optional<std::string>& only);
  /// Like read() for one group, of which only the offsets in `partitions` are needed.
  StoredGroups read_part(ShardOperation& operation, const std::string& group, const Partitions& partitions);

  /// Nothing if there is no such group.
  std::optional<GroupSummary> describe(ShardOperation& operation, const std::string& group);
  GroupSummaries list(ShardOperation& operation);

  void remove(ShardOperation& operation, const std::string& group);
  /// Returns the partitions whose offsets stay, because a member subscribes to their topic.
  Partitions remove_offsets(ShardOperation& operation, const std::string& group,
                            const Partitions& partitions);

 private:
  OffsetRules rules() const { return OffsetRules(context_.directory, context_.topic_ids); }
  const StoredGroup& stored(const std::string& group) const;
  StoredGroup with_unstable(const std::string& group) const;
  bool is_active(const std::string& group) const {
    return active_.contains(group) || consumers_.contains(group);
  }
  GroupError admit_commit(const std::string& group, const Caller& caller);
  void commit_if_admitted(ShardOperation& operation, const std::string& group, GroupError error,
                          const GroupOffsets& offsets);
  GroupLocks::Hold lock(ShardOperation& operation, const std::string& group);
  void activate(ShardOperation& operation, const std::string& group);
  std::optional<std::string> activate_consumer_group(ShardOperation& operation, const std::string& group,
                                                     TopicSource& topics);
  void change_consumer_group(ShardOperation& operation, const std::string& group,
                             const ActiveConsumerGroups::Use& use);
  std::optional<GroupSummary> describe_consumer_group(const std::string& group);
  bool forget_if_expired(ShardOperation& operation, const std::string& group);
  GroupSummary describe_existing(ShardOperation& operation, const std::string& group);

  Context& context_;
  const PartitionDirectory home_;
  const StoredGroup unknown_group_ = {};
  std::optional<OffsetsReplay> replayed_{std::in_place};  ///< Never empty.
  Offset transactions_end_{0};  ///< Of the last transactional batch that has ever been replayed.
  ConnectionOrder connections_;
  GroupLocks locks_;
  ActiveGroups active_;
  ActiveConsumerGroups consumers_;
};

}  // namespace klog
