#include <algorithm>

#include "libklog/group/consumer/consumer_group.h"

// How a ConsumerGroup keeps its members, and what it stores of them.

namespace klog {
namespace {

template <typename Key>
void add_to_count(std::map<Key, int64_t>& counts, const Key& key, int change) {
  if ((counts[key] += change) == 0) counts.erase(key);
}

}  // namespace

ConsumerGroup::ConsumerGroup(Rules rules, const StoredConsumerGroup& stored, Deadline now)
    : rules_(rules),
      epoch_(stored.epoch.value_or(0)),
      target_epoch_(stored.target_epoch.value_or(0)),
      topics_(rules.heartbeat_interval, rules.session_timeout) {
  for (const auto& [id, records] : stored.members) {
    if (!records.profile) continue;
    Seat member{*records.profile, records.current.value_or(CurrentAssignment()),
                records.target.value_or(AssignedPartitions())};
    renew_session(member, now);
    if (member.current.state == MemberState::unrevoked) begin_step(member, now);
    put(id, std::move(member));
  }
  for (const auto& [pattern, topics] : stored.patterns) topics_.restore(pattern, topics);
}

GroupError ConsumerGroup::identify(const Caller& caller) const {
  if (!caller.instance_id)
    return members_.contains(caller.member_id) ? GroupError::none : GroupError::unknown_member;
  const auto holder = id_of_instance_.find(*caller.instance_id);
  if (holder == id_of_instance_.end()) return GroupError::unknown_member;
  return holder->second == caller.member_id ? GroupError::none : GroupError::fenced_instance;
}

/// Sees to it that there is a member `id`. A static one takes the seat of its instance, with the partitions.
GroupError ConsumerGroup::admit(const std::string& id, const std::optional<std::string>& instance_id,
                                bool is_classic) {
  const auto holder = instance_id ? id_of_instance_.find(*instance_id) : id_of_instance_.end();
  if (holder != id_of_instance_.end() && holder->second != id) {
    const std::string old_id = holder->second;
    const Seat& old = members_.at(old_id);
    // The classic protocol has no way to leave for a while, so there the newcomer fences the old member.
    if (!is_classic && !old.profile.classic && old.current.epoch != member_epoch::away)
      return GroupError::unreleased_instance;
    if (members_.contains(id)) remove(id);
    Seat successor = take(old_id);
    successor.current.epoch = member_epoch::joining;
    successor.step_ends = no_deadline;
    put(id, std::move(successor));
  } else if (!members_.contains(id)) {
    if (std::ssize(members_) >= rules_.max_members) return GroupError::group_is_full;
    put(id, {});
    has_new_member_ = true;
  }
  return GroupError::none;
}

void ConsumerGroup::put(const std::string& id, Seat member) {
  topics_.add(member.profile);
  count_profile(id, member.profile, +1);
  count_holdings(member.current, +1);
  members_.emplace(id, std::move(member));
}

ConsumerGroup::Seat ConsumerGroup::take(const std::string& id) {
  Seat member = std::move(members_.at(id));
  members_.erase(id);
  topics_.remove(member.profile);
  count_profile(id, member.profile, -1);
  count_holdings(member.current, -1);
  return member;
}

void ConsumerGroup::remove(const std::string& id) {
  take(id);
  ++epoch_;
}

void ConsumerGroup::set_current(const std::string& id, CurrentAssignment current) {
  count_holdings(current, +1);
  count_holdings(std::exchange(members_.at(id).current, std::move(current)), -1);
  changed_members_.insert(id);
}

void ConsumerGroup::count_profile(const std::string& id, const MemberProfile& profile, int change) {
  changed_members_.insert(id);
  size_t bytes = sizeof(Seat) + id.size() + profile.client_id.size() + profile.pattern.size() +
                 profile.rack.value_or("").size() + 2 * profile.instance_id.value_or("").size();
  for (const std::string& topic : profile.topics) bytes += sizeof(std::string) + topic.size();
  if (profile.instance_id && change > 0) id_of_instance_[*profile.instance_id] = id;
  if (profile.instance_id && change < 0) id_of_instance_.erase(*profile.instance_id);
  if (profile.assignor) lead_of_range_ += *profile.assignor == range_assignor ? change : -change;
  if (profile.classic) {
    classic_members_ += change;
    std::set<std::string_view> counted;  // A client may name a protocol twice.
    for (const GroupProtocol& protocol : profile.classic->protocols) {
      bytes += sizeof protocol + protocol.name.size() + protocol.metadata.size();
      if (counted.insert(protocol.name).second) add_to_count(classic_supporters_, protocol.name, change);
    }
  }
  profile_bytes_ += change * static_cast<int64_t>(bytes);
}

void ConsumerGroup::count_holdings(const CurrentAssignment& current, int change) {
  for (const PartitionById& id : current.assigned) add_to_count(holders_, id, change);
  for (const PartitionById& id : current.revoking) add_to_count(holders_, id, change);
}

void ConsumerGroup::renew_session(Seat& member, Deadline now) {
  const auto& classic = member.profile.classic;
  member.session_ends = now + (classic ? Duration(classic->session_timeout_ms) : rules_.session_timeout);
  next_deadline_ = std::min(next_deadline_, member.session_ends);
}

void ConsumerGroup::begin_step(Seat& member, Deadline now) {
  member.step_ends = now + Duration(member.profile.rebalance_timeout_ms);
  next_deadline_ = std::min(next_deadline_, member.step_ends);
}

int64_t ConsumerGroup::bytes() const {
  constexpr int64_t bytes_per_partition = 64;
  return profile_bytes_ + bytes_per_partition * topics_.partitions();
}

GroupParts ConsumerGroup::take_changes() {
  return {std::exchange(changed_members_, {}), topics_.take_changed_patterns()};
}

StoredConsumerGroup ConsumerGroup::snapshot(const GroupParts& parts) const {
  StoredConsumerGroup stored{.epoch = epoch_, .target_epoch = target_epoch_};
  for (const std::string& id : parts.members) {
    if (const auto found = members_.find(id); found != members_.end())
      stored.members[id] = {found->second.profile, found->second.target, found->second.current};
  }
  for (const std::string& pattern : parts.patterns) {
    if (auto topics = topics_.topics_matching(pattern)) stored.patterns[pattern] = std::move(*topics);
  }
  return stored;
}

StoredConsumerGroup ConsumerGroup::snapshot() const {
  GroupParts all;
  for (const auto& [id, member] : members_) {
    all.members.insert(id);
    all.patterns.insert(member.profile.pattern);
  }
  return snapshot(all);
}

}  // namespace klog
