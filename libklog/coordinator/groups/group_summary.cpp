#include "libklog/coordinator/groups/group_summary.h"

namespace klog {

GroupSummary GroupSummary::of_empty(const StoredGroup& stored) {
  if (stored.is_consumer_group()) return of_consumer_group({.records = stored.consumer.without_members()});
  GroupSummary summary;
  if (stored.metadata) summary.metadata.protocol_type = stored.metadata->protocol_type;
  return summary;
}

GroupSummary GroupSummary::of_consumer_group(ConsumerGroupSummary group) {
  GroupSummary summary{group.state == ConsumerGroupState::empty ? GroupState::empty : GroupState::stable};
  summary.metadata.protocol_type = consumer_protocol_type;
  summary.consumer = std::move(group);
  return summary;
}

GroupSummary GroupSummary::of_local(const std::vector<Member>& members) {
  GroupSummary summary{GroupState::stable};
  summary.metadata.protocol_type = consumer_protocol_type;
  summary.metadata.protocol = "klog-local";
  for (const Member& member : members) {
    GroupMember& shown = summary.metadata.members.emplace_back();
    shown.id = member.id;
    shown.client_id = "klog";
    shown.client_host = "local";
    shown.assignment = encode_consumer_assignment({member.owned.begin(), member.owned.end()});
  }
  return summary;
}

std::string_view GroupSummary::state_name() const {
  if (consumer && consumer->state == ConsumerGroupState::assigning) return "Assigning";
  if (consumer && consumer->state == ConsumerGroupState::reconciling) return "Reconciling";
  switch (state) {
    case GroupState::joining: return "PreparingRebalance";
    case GroupState::syncing: return "CompletingRebalance";
    case GroupState::stable: return "Stable";
    case GroupState::empty: break;
  }
  return "Empty";
}

Subscriptions::Subscriptions(const GroupMetadata& group) {
  for (const GroupMember& member : group.members) {
    const auto error = error_from([&] {
      for (std::string& topic : decode_consumer_subscription(member.subscription))
        topics.insert(std::move(topic));
    });
    if (error) is_complete = false;
  }
}

Subscriptions::Subscriptions(const StoredConsumerGroup& group) {
  for (const auto& [id, member] : group.members) {
    if (member.profile) topics.insert(member.profile->topics.begin(), member.profile->topics.end());
  }
  for (const auto& [pattern, matched] : group.patterns) topics.insert(matched.begin(), matched.end());
}

}  // namespace klog
