#include "libklog/coordinator/groups/group_shard.h"

#include <algorithm>

#include "libklog/base/escape.h"
#include "libklog/format/control_record.h"
#include "libklog/group/group_records.h"
#include "libklog/protocol/api_error.h"

// The parts of GroupShard that serve members are in shard_members.cpp.

namespace klog {

void GroupShard::replay(const FetchedBatch& fetched) {
  replayed_->add(fetched);
  const Batch& batch = fetched.batch;
  if (!batch.is_transactional() || batch.next_offset() <= transactions_end_) return;
  transactions_end_ = batch.next_offset();
  // A producer that aborts may have given up a commit, which can still arrive on any of its connections.
  const auto marker = batch.is_control() ? decode_marker(batch) : std::nullopt;
  if (marker && marker->type == ControlType::abort) connections_.note(marker->producer_id, steady_now());
}

/// Valid until the next catch_up().
const StoredGroup& GroupShard::stored(const std::string& group) const {
  if (const auto bad = replayed_->unreadable().find(group); bad != replayed_->unreadable().end())
    throw bad->second.within(fmt::format("{}: a record of the group {}", home_.directory(), quote(group)));
  const auto found = replayed_->groups().find(group);
  return found == replayed_->groups().end() ? unknown_group_ : found->second;
}

/// Takes the group's lock until the operation's records are in the log, and replays what the lock's last
/// holder has written.
GroupLocks::Hold GroupShard::lock(ShardOperation& operation, const std::string& group) {
  GroupLocks::Hold hold = locks_.take(home_, group);
  operation.after_append.emplace_back([hold]() mutable { hold.reset(); });
  operation.catch_up();
  return hold;
}

/// Readers take a group that is locked for one in use. So its expired offsets would count again if they
/// stayed. Returns whether the group has expired.
bool GroupShard::forget_if_expired(ShardOperation& operation, const std::string& group) {
  const bool has_expired = rules().is_past_retention(stored(group));
  if (has_expired) add_tombstones(operation.records, group, stored(group));
  return has_expired;
}

void GroupShard::expire(ShardOperation& operation) {
  operation.catch_up();
  OffsetRules current = rules();
  std::vector<std::string> names;
  for (const auto& [name, group] : replayed_->groups()) {
    if (!is_active(name) && current.is_past_retention(group)) names.push_back(name);
  }
  for (const std::string& name : names) {
    unless_error(ErrorCode::busy, [&] {
      lock(operation, name);
      forget_if_expired(operation, name);
    });
  }
}

void GroupShard::commit(ShardOperation& operation, const std::string& group, const Caller& caller,
                        const GroupOffsets& offsets) {
  GroupError error = admit_commit(group, caller);
  if (error == GroupError::unknown_member && !is_active(group) && !describe(operation, group))
    error = caller.knows_member_epochs ? GroupError::group_not_found : GroupError::illegal_generation;
  commit_if_admitted(operation, group, error, offsets);
}

void GroupShard::commit_in_transaction(ShardOperation& operation, const std::string& group,
                                       const Caller& caller, const GroupOffsets& offsets,
                                       std::optional<Deadline> connected_at) {
  if (connected_at) {
    operation.catch_up();
    if (connections_.is_late(operation.producer.id, *connected_at))
      refuse(delayed_request, "the request may belong to an earlier transaction");
    connections_.note(operation.producer.id, *connected_at);
  }
  // A producer may commit for a group without naming a member, and then only its epoch fences it.
  const bool names_member = caller.generation >= 0 || !caller.member_id.empty() || caller.instance_id;
  Caller member = caller;
  member.knows_member_epochs = true;  // TxnOffsetCommit has them in all versions, under the classic errors.
  GroupError error = names_member ? admit_commit(group, member) : GroupError::none;
  if (error == GroupError::stale_member_epoch ||
      (error == GroupError::unknown_member && !is_active(group) && !describe(operation, group)))
    error = GroupError::illegal_generation;
  // The member has the present generation. The next owner of its partitions waits for the transaction's end.
  commit_if_admitted(operation, group, error == GroupError::rebalance_in_progress ? GroupError::none : error,
                     offsets);
}

void GroupShard::commit_if_admitted(ShardOperation& operation, const std::string& group, GroupError error,
                                    const GroupOffsets& offsets) {
  if (error == GroupError::none && !is_active(group) && !live_members(home_, group).empty())
    error = GroupError::unknown_member;
  if (error != GroupError::none) refuse(kafka_error_of(error), "the caller may not commit");

  if (!is_active(group)) {
    lock(operation, group);
    if (!stored(group).offsets.empty()) forget_if_expired(operation, group);
  }
  for (const auto& [id, commit] : offsets) add_commit(operation.records, group, id, commit);
}

Partitions GroupShard::unstable(const std::string& group) const {
  const std::vector<TopicPartition> pending = replayed_->pending_partitions(group);
  return {pending.begin(), pending.end()};
}

/// For making tombstones, which must also beat the commits of transactions that end later.
StoredGroup GroupShard::with_unstable(const std::string& group) const {
  StoredGroup all = stored(group);
  for (const TopicPartition& id : unstable(group)) all.offsets.try_emplace(id);
  return all;
}

StoredGroups GroupShard::read(ShardOperation& operation, const std::optional<std::string>& only) {
  operation.catch_up();
  OffsetRules current = rules();
  StoredGroups groups;
  const auto take = [&](const std::string& name) {
    if (auto valid = current.valid_part(name, stored(name))) groups.emplace(name, std::move(*valid));
  };
  if (only) {
    take(*only);
  } else {
    for (const auto& [name, group] : replayed_->groups()) take(name);
  }
  return groups;
}

StoredGroups GroupShard::read_part(ShardOperation& operation, const std::string& group,
                                   const Partitions& partitions) {
  operation.catch_up();
  const GroupOffsets& all = stored(group).offsets;
  StoredGroup part;
  for (const TopicPartition& id : partitions) {
    if (const auto commit = all.find(id); commit != all.end()) part.offsets.insert(*commit);
  }
  if (part.offsets.empty()) return {};
  if (auto valid = rules().valid_part(group, std::move(part))) return {{group, std::move(*valid)}};
  // A commit that was not asked for may keep the group from expiring.
  return read(operation, group);
}

std::optional<GroupSummary> GroupShard::describe(ShardOperation& operation, const std::string& group) {
  if (auto summary = active_.summary(group)) return summary;
  if (auto summary = describe_consumer_group(group)) return summary;
  const StoredGroups found = read(operation, group);
  if (const auto local = live_members(home_, group); !local.empty()) return GroupSummary::of_local(local);
  if (found.empty()) return std::nullopt;
  return GroupSummary::of_empty(found.begin()->second);
}

/// Nothing unless the group has members.
std::optional<GroupSummary> GroupShard::describe_consumer_group(const std::string& group) {
  ConsumerGroupSummary summary;
  const auto copy = [&](const ConsumerGroup& state) {
    summary = {state.state(), state.snapshot(), state.assignor()};
  };
  if (!consumers_.visit(group, copy)) return std::nullopt;
  std::set<RawTopicId> topics;
  for (const auto& [id, member] : summary.records.members) {
    for (const PartitionById& one : member.current.value().assigned) topics.insert(one.topic);
    for (const PartitionById& one : member.target.value()) topics.insert(one.topic);
  }
  std::vector<std::string> ids;
  std::ranges::transform(topics, std::back_inserter(ids), topic_id_text);
  for (const auto& [id, name] : context_.metadata.names_of(ids))
    summary.topic_names[Uuid::parse(id).bytes] = name;
  return GroupSummary::of_consumer_group(std::move(summary));
}

GroupSummaries GroupShard::list(ShardOperation& operation) {
  GroupSummaries all = active_.summaries();
  all.merge(consumers_.summaries());
  for (const Roster& roster : live_rosters(home_))
    all.emplace(roster.group, GroupSummary::of_local(roster.members));
  for (const auto& [name, group] : read(operation, std::nullopt))
    all.emplace(name, GroupSummary::of_empty(group));
  return all;
}

GroupSummary GroupShard::describe_existing(ShardOperation& operation, const std::string& group) {
  auto summary = describe(operation, group);
  if (!summary) refuse(KafkaError::group_id_not_found, "there is no group {}", quote(group));
  return std::move(*summary);
}

void GroupShard::remove(ShardOperation& operation, const std::string& group) {
  if (describe_existing(operation, group).state != GroupState::empty)
    refuse(KafkaError::non_empty_group, "the group has members");
  lock(operation, group);
  add_tombstones(operation.records, group, with_unstable(group));
}

Partitions GroupShard::remove_offsets(ShardOperation& operation, const std::string& group,
                                      const Partitions& partitions) {
  Partitions in_use;
  if (const GroupSummary summary = describe_existing(operation, group); summary.state != GroupState::empty) {
    if (!is_active(group) || summary.metadata.protocol_type != consumer_protocol_type)
      refuse(KafkaError::non_empty_group, "the group has members");
    const Subscriptions subscribed =
        summary.consumer ? Subscriptions(summary.consumer->records) : Subscriptions(summary.metadata);
    for (const TopicPartition& id : partitions) {
      if (!subscribed.is_complete || subscribed.topics.contains(id.topic)) in_use.insert(id);
    }
  }
  lock(operation, group);
  const auto is_removed = [&](const TopicPartition& id) {
    return partitions.contains(id) && !in_use.contains(id);
  };
  const StoredGroup before = with_unstable(group);
  add_tombstones(operation.records, group, before, is_removed);
  // As in Kafka, a group that never had a member outlives its last offset too, until it expires.
  if (!is_active(group) && !before.has_state() &&
      std::ranges::all_of(before.offsets, is_removed, &GroupOffsets::value_type::first))
    add_metadata(operation.records, group, {});
  return in_use;
}

}  // namespace klog
