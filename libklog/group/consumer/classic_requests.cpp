#include <algorithm>

#include "libklog/base/error.h"
#include "libklog/group/consumer/consumer_group.h"

// How a ConsumerGroup serves members of the classic protocol. None of them leads. A JoinGroup does what a
// heartbeat does for the others, and its generation is the member's epoch. A SyncGroup fetches the
// assignment.

namespace klog {

GroupError ConsumerGroup::identify_classic(const Caller& caller) const {
  if (const GroupError error = identify(caller); error != GroupError::none) return error;
  const Seat& member = members_.at(caller.member_id);
  if (!member.profile.classic) return GroupError::unknown_member;
  return caller.generation == member.current.epoch ? GroupError::none : GroupError::illegal_generation;
}

/// The classic members must keep a protocol in common, for the time when they are alone again.
bool ConsumerGroup::accepts_protocols(const Join& join) const {
  if (join.protocol_type != consumer_protocol_type || join.protocols.size() > max_protocols_of_member)
    return false;
  return std::ranges::any_of(join.protocols, [&](const GroupProtocol& protocol) {
    const auto found = classic_supporters_.find(protocol.name);
    return (found == classic_supporters_.end() ? 0 : found->second) == classic_members_;
  });
}

JoinResult ConsumerGroup::classic_join(Join join, TopicSource& source, Deadline now) {
  const Caller& caller = join.caller;
  ClassicSubscription subscription;
  if (!accepts_protocols(join) || !unless_error(ErrorCode::damaged, [&] {
        subscription = ClassicSubscription::decode(join.protocols.front().metadata);
      })) {
    return {GroupError::inconsistent_protocol, caller.member_id};
  }
  const bool has_id = !caller.member_id.empty();
  if (!has_id && !caller.instance_id && join.can_fetch_id)
    return {GroupError::member_id_required, join.fresh_id};
  const AssignedPartitions owned = with_topic_ids(subscription.owned, source);

  const std::string id = has_id ? caller.member_id : join.fresh_id;
  GroupError error = has_id && caller.instance_id ? identify(caller) : GroupError::none;
  if (id.size() > ConsumerGroupKey::max_name_bytes) error = GroupError::unknown_member;
  if (error == GroupError::none) error = admit(id, caller.instance_id, /*is_classic=*/true);
  if (error != GroupError::none) return {error, caller.member_id};

  JoinResult result{
      .member_id = id, .protocol_type = join.protocol_type, .protocol = join.protocols.front().name};
  MemberProfile profile{.instance_id = caller.instance_id,
                        .rack = subscription.rack,
                        .client_id = join.client_id,
                        .client_host = join.client_host,
                        .rebalance_timeout_ms = static_cast<int32_t>(join.rebalance_timeout.count())};
  profile.topics.insert(subscription.topics.begin(), subscription.topics.end());
  profile.classic =
      ClassicProfile{static_cast<int32_t>(join.session_timeout.count()), std::move(join.protocols)};
  step(id, std::move(profile), owned, source, now);
  Seat& member = members_.at(id);
  begin_step(member, now);
  result.generation = member.current.epoch;
  return result;
}

SyncResult ConsumerGroup::classic_sync(const Sync& sync, TopicSource& source, Deadline now) {
  if (const GroupError error = identify_classic(sync.caller); error != GroupError::none) return {error};
  Seat& member = members_.at(sync.caller.member_id);
  const std::string type(consumer_protocol_type);
  const std::string protocol = member.profile.classic.value().protocols.front().name;
  if (sync.protocol_type.value_or(type) != type || sync.protocol.value_or(protocol) != protocol)
    return {GroupError::inconsistent_protocol};
  if (member.current.epoch < target_epoch_ && member.current.state != MemberState::unrevoked)
    return {GroupError::rebalance_in_progress};
  const auto partitions = with_topic_names(member.current.assigned, member.profile.topics, source);
  member.step_ends = no_deadline;
  renew_session(member, now);
  return {GroupError::none, type, protocol, encode_consumer_assignment(partitions)};
}

GroupError ConsumerGroup::classic_heartbeat(const Caller& caller, Deadline now) {
  if (const GroupError error = identify_classic(caller); error != GroupError::none) return error;
  Seat& member = members_.at(caller.member_id);
  renew_session(member, now);
  const MemberState state = member.current.state;
  const bool can_go_on = member.current.epoch < epoch_ || state == MemberState::unrevoked ||
                         (state == MemberState::unreleased && !waits_for_release(member));
  if (!can_go_on) return GroupError::none;
  if (member.step_ends == no_deadline) begin_step(member, now);
  return GroupError::rebalance_in_progress;
}

/// Whether another member still holds a partition of this member's target.
bool ConsumerGroup::waits_for_release(const Seat& member) const {
  return std::ranges::any_of(member.target, [&](const PartitionById& id) {
    return !member.current.assigned.contains(id) && holders_.contains(id);
  });
}

}  // namespace klog
