#include "libklog/group/consumer/migration.h"

#include <algorithm>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"

namespace klog {
namespace {

/// Returns what the member subscribes to, and in `owned` what it may be reading.
ClassicSubscription holdings_of(const ClassicMember& member) {
  const std::string& assignment = member.profile.assignment;
  ClassicSubscription subscription;
  bool has_user_data = false;
  const bool is_understood = unless_error(ErrorCode::damaged, [&] {
    subscription = ClassicSubscription::decode(member.protocols.front().metadata);
    // During a rebalance there is no assignment, and a cooperative member reads what it has joined with.
    if (assignment.empty()) return;
    subscription.owned = decode_consumer_assignment(assignment);
    has_user_data = consumer_assignment_has_user_data(assignment);
  });
  if (!is_understood || has_user_data) {
    fail(ErrorCode::unsupported, "its member {} uses an assignor with data of its own",
         quote(member.profile.id));
  }
  return subscription;
}

std::string common_protocol(const StoredConsumerGroup& group) {
  const auto protocols_of = [](const auto& entry) -> const std::vector<GroupProtocol>& {
    return entry.second.profile.value().classic.value().protocols;
  };
  for (const GroupProtocol& protocol : protocols_of(*group.members.begin())) {
    const bool is_common = std::ranges::all_of(group.members, [&](const auto& entry) {
      return std::ranges::count(protocols_of(entry), protocol.name, &GroupProtocol::name) > 0;
    });
    if (is_common) return protocol.name;
  }
  fail(ErrorCode::unsupported, "its members have no assignor in common");
}

}  // namespace

StoredConsumerGroup as_consumer_group(const ClassicGroup& classic, TopicSource& source) {
  if (!classic.members().empty() && classic.protocol_type() != consumer_protocol_type)
    fail(ErrorCode::unsupported, "its members have the protocol type {}", quote(classic.protocol_type()));
  const int32_t epoch = classic.generation();
  StoredConsumerGroup group{.epoch = epoch, .target_epoch = epoch};
  AssignedPartitions taken;
  for (const auto& [id, member] : classic.members()) {
    const ClassicSubscription subscription = holdings_of(member);
    AssignedPartitions owned = with_topic_ids(subscription.owned, source);
    std::erase_if(owned, [&](const PartitionById& one) { return !taken.insert(one).second; });
    MemberProfile profile{.instance_id = member.profile.instance_id,
                          .rack = subscription.rack,
                          .client_id = member.profile.client_id,
                          .client_host = member.profile.client_host,
                          .rebalance_timeout_ms = member.profile.rebalance_timeout_ms,
                          .classic = ClassicProfile{member.profile.session_timeout_ms, member.protocols}};
    profile.topics.insert(subscription.topics.begin(), subscription.topics.end());
    // A member that is in a rebalance must go on with it, even if the group's epoch stays.
    const bool is_stable = classic.state() == GroupState::stable;
    const MemberState state = is_stable ? MemberState::stable : MemberState::unreleased;
    group.members[id] = {std::move(profile), owned, CurrentAssignment{epoch, epoch, state, owned}};
  }
  return group;
}

GroupMetadata as_classic_group(const StoredConsumerGroup& group, TopicSource& source) {
  const std::string protocol = common_protocol(group);
  GroupMetadata metadata;
  metadata.protocol_type = consumer_protocol_type;
  metadata.protocol = protocol;
  metadata.leader = "";
  for (const auto& [id, member] : group.members) {
    const MemberProfile& profile = member.profile.value();
    const ClassicProfile& classic = profile.classic.value();
    CurrentAssignment current = member.current.value();
    current.assigned.merge(current.revoking);
    metadata.generation = std::max(metadata.generation, current.epoch);
    metadata.members.push_back(
        {id, profile.instance_id, profile.client_id, profile.client_host, profile.rebalance_timeout_ms,
         classic.session_timeout_ms,
         std::ranges::find(classic.protocols, protocol, &GroupProtocol::name)->metadata,
         encode_consumer_assignment(with_topic_names(current.assigned, profile.topics, source))});
  }
  return metadata;
}

}  // namespace klog
