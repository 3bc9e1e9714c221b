#include "libklog/base/escape.h"
#include "libklog/coordinator/groups/group_shard.h"
#include "libklog/group/group_records.h"
#include "libklog/protocol/api_error.h"

// How a GroupShard passes the requests of members to their group, whichever protocol that has.

namespace klog {
namespace {

int64_t bytes_of_heartbeat(const ConsumerHeartbeat& beat) {
  size_t bytes = beat.pattern.value_or("").size() + beat.rack.value_or("").size();
  if (beat.topics) {
    for (const std::string& topic : *beat.topics) bytes += sizeof(std::string) + topic.size();
  }
  if (beat.caller.generation == member_epoch::joining)
    bytes += beat.caller.member_id.size() + beat.caller.instance_id.value_or("").size();
  return static_cast<int64_t>(bytes);
}

/// A classic member of a consumer group hears its answer when the records are in the log, as in a classic
/// group.
template <typename Result>
void answer_classic_member(ShardOperation& operation, Reply<Result> reply, Result result) {
  operation.after_append.emplace_back([reply = std::move(reply), result = std::move(result)] {
    reply(kafka_error_of(result.error), result);
  });
}

}  // namespace

void GroupShard::start(ShardOperation& operation) {
  operation.catch_up();
  if (transactions_end_ > Offset(0)) connections_.forget_all();
  std::vector<std::string> names;
  for (const auto& [name, group] : replayed_->groups()) {
    if (group.has_members()) names.push_back(name);
  }
  for (const std::string& name : names) {
    run_or_report(context_.log, fmt::format("the members of the group {} must join again", quote(name)), [&] {
      GroupLocks::Hold hold = lock(operation, name);
      const StoredGroup& group = stored(name);
      if (!group.has_members()) return;
      if (group.metadata) return active_.add(name, std::move(hold), group.metadata);
      consumers_.add(name, std::move(hold), group.consumer, group);
    });
  }
}

void GroupShard::tick(ShardOperation& operation) {
  active_.tick(operation);
  for (const std::string& name : consumers_.take_due()) {
    run_or_report(context_.log, fmt::format("the sessions of the group {} do not end", quote(name)),
                  [&] { change_consumer_group(operation, name, consumers_.timing_out(operation, name)); });
  }
}

void GroupShard::change_consumer_group(ShardOperation& operation, const std::string& group,
                                       const ActiveConsumerGroups::Use& use) {
  operation.catch_up();
  VisibleTopics topics(context_.metadata);
  consumers_.change(operation, group, stored(group), topics, use);
}

void GroupShard::activate(ShardOperation& operation, const std::string& group) {
  GroupLocks::Hold hold = lock(operation, group);
  if (stored(group).has_members() || !forget_if_expired(operation, group))
    delete_consumer_records(operation.records, group, stored(group));
  // start() has taken back all live members. Others are stored if a full disk has lost their leaving.
  std::optional<GroupMetadata> metadata = stored(group).metadata;
  if (metadata) metadata->members.clear();
  active_.add(group, std::move(hold), metadata);
}

void GroupShard::join(ShardOperation& operation, const std::string& group, Join join,
                      Reply<JoinResult> reply) {
  active_.check_room(group, ActiveGroups::bytes_of(join), is_active(group));
  if (!consumers_.contains(group)) {
    if (!active_.contains(group)) activate(operation, group);
    return active_.join(operation, group, std::move(join), std::move(reply));
  }
  VisibleTopics topics(context_.metadata);
  JoinResult result;
  change_consumer_group(operation, group, [&](ConsumerGroup& state) {
    result = state.classic_join(std::move(join), topics, steady_now());
  });
  answer_classic_member(operation, std::move(reply), std::move(result));
}

void GroupShard::sync(ShardOperation& operation, const std::string& group, Sync sync,
                      Reply<SyncResult> reply) {
  if (!consumers_.contains(group)) return active_.sync(operation, group, std::move(sync), std::move(reply));
  VisibleTopics topics(context_.metadata);
  SyncResult result;
  change_consumer_group(operation, group, [&](ConsumerGroup& state) {
    result = state.classic_sync(sync, topics, steady_now());
  });
  answer_classic_member(operation, std::move(reply), std::move(result));
}

GroupError GroupShard::heartbeat(const std::string& group, const Caller& caller) {
  GroupError error = GroupError::none;
  const auto ask = [&](ConsumerGroup& state) { error = state.classic_heartbeat(caller, steady_now()); };
  if (consumers_.visit(group, ask)) return error;
  error = active_.heartbeat(group, caller);
  // The group may have changed its protocol between the two looks.
  if (error == GroupError::unknown_member) consumers_.visit(group, ask);
  return error;
}

std::vector<GroupError> GroupShard::leave(ShardOperation& operation, const std::string& group,
                                          const std::vector<Caller>& callers) {
  std::vector<GroupError> errors;
  errors.reserve(callers.size());
  if (consumers_.contains(group)) {
    change_consumer_group(operation, group, [&](ConsumerGroup& state) {
      for (const Caller& caller : callers) errors.push_back(state.leave(caller));
    });
  } else {
    for (const Caller& caller : callers) errors.push_back(active_.leave(operation, group, caller));
  }
  return errors;
}

std::optional<HeartbeatResult> GroupShard::quiet_heartbeat(const std::string& group,
                                                           const ConsumerHeartbeat& beat,
                                                           TopicSource& topics) {
  std::optional<HeartbeatResult> result;
  consumers_.visit(group,
                   [&](ConsumerGroup& state) { result = state.quiet_heartbeat(beat, topics, steady_now()); });
  return result;
}

HeartbeatResult GroupShard::consumer_heartbeat(ShardOperation& operation, const std::string& group,
                                               const ConsumerHeartbeat& beat, TopicSource& topics) {
  operation.needs_commit = false;
  operation.catch_up();
  if (!consumers_.contains(group) && beat.caller.generation != member_epoch::joining) {
    if (stored(group).is_consumer_group()) return {GroupError::unknown_member, "the group has no members"};
    return {GroupError::group_not_found, fmt::format("there is no consumer group {}", quote(group))};
  }
  if (beat.caller.generation >= 0) active_.check_room(group, bytes_of_heartbeat(beat), is_active(group));
  if (!consumers_.contains(group)) {
    if (const auto obstacle = activate_consumer_group(operation, group, topics))
      return {GroupError::group_not_found, obstacle};
  }
  HeartbeatResult result;
  consumers_.change(operation, group, stored(group), topics,
                    [&](ConsumerGroup& state) { result = state.heartbeat(beat, topics, steady_now()); });
  // An epoch or a partition must not be given out and then be unknown to the next coordinator. Nothing is
  // lost with a member's leaving, since its session then ends.
  operation.needs_commit = result.error == GroupError::none && result.epoch > 0;
  return result;
}

/// Returns the reason if the group's classic members keep it from changing its protocol.
std::optional<std::string> GroupShard::activate_consumer_group(ShardOperation& operation,
                                                               const std::string& group,
                                                               TopicSource& topics) {
  GroupLocks::Hold hold = lock(operation, group);
  const StoredGroup& before = stored(group);
  if (active_.contains(group)) {
    const auto error = error_from([&] { consumers_.upgrade(operation, group, hold, before, topics); });
    if (!error) return std::nullopt;
    if (error->code() != ErrorCode::unsupported) throw RetriableError(error->what());
    return fmt::format("the group {} cannot change to the consumer protocol: {}", quote(group),
                       error->what());
  }
  // Only the offsets of an expired group are deleted here, since its other records are about to be replaced.
  if (!before.has_members() && rules().is_past_retention(before))
    add_tombstones(operation.records, group, before, [](const TopicPartition& /*any*/) { return true; });
  consumers_.add(group, std::move(hold), before.consumer.without_members(), before);
  return std::nullopt;
}

GroupError GroupShard::admit_commit(const std::string& group, const Caller& caller) {
  GroupError error = GroupError::none;
  if (consumers_.visit(group, [&](const ConsumerGroup& state) { error = state.check_epoch(caller); }))
    return error;
  return active_.admit_commit(group, caller);
}

GroupError GroupShard::admit_fetch(ShardOperation& operation, const std::string& group,
                                   const Caller& caller) {
  if (consumers_.contains(group)) return admit_commit(group, caller);
  if (active_.contains(group)) return GroupError::none;
  operation.catch_up();
  return stored(group).is_consumer_group() ? GroupError::unknown_member : GroupError::none;
}

}  // namespace klog
