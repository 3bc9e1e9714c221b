#include "libklog/group/consumer/consumer_group.h"

#include <algorithm>

// The parts of ConsumerGroup that keep its members are in seats.cpp, and those that serve classic members in
// classic_requests.cpp.

namespace klog {
namespace {

HeartbeatResult refusal_of_heartbeat(GroupError error) {
  switch (error) {
    case GroupError::unknown_member: return {error, "the group has no such member"};
    case GroupError::fenced_instance: return {error, "another member has the instance id by now"};
    case GroupError::unreleased_instance: return {error, "the member with this instance id has not left"};
    case GroupError::group_is_full: return {error, "the group has as many members as it may have"};
    case GroupError::fenced_member_epoch:
      return {error, "the member's epoch is wrong; it must give up its partitions and join again"};
    default: return {error};
  }
}

/// A member that has missed its last answer still has the epoch before. That is harmless unless it owns
/// something that it should not.
bool has_valid_epoch(const ConsumerHeartbeat& beat, const CurrentAssignment& current) {
  const int32_t epoch = beat.caller.generation;
  return epoch == current.epoch || (epoch < current.epoch && epoch == current.previous_epoch && beat.owned &&
                                    std::ranges::includes(current.assigned, *beat.owned));
}

MemberProfile updated_by(const ConsumerHeartbeat& beat, MemberProfile profile) {
  profile.client_id = beat.client_id;
  profile.client_host = beat.client_host;
  profile.classic.reset();
  if (beat.caller.instance_id) profile.instance_id = beat.caller.instance_id;
  if (beat.rack) profile.rack = beat.rack;
  if (beat.rebalance_timeout_ms) profile.rebalance_timeout_ms = *beat.rebalance_timeout_ms;
  if (beat.topics) profile.topics = *beat.topics;
  if (beat.pattern) profile.pattern = *beat.pattern;
  if (beat.assignor) profile.assignor = beat.assignor;
  return profile;
}

}  // namespace

HeartbeatResult ConsumerGroup::heartbeat(const ConsumerHeartbeat& beat, TopicSource& source, Deadline now) {
  const Caller& caller = beat.caller;
  const bool joins = caller.generation == member_epoch::joining;
  const GroupError error =
      joins ? admit(caller.member_id, caller.instance_id, /*is_classic=*/false) : identify(caller);
  if (error != GroupError::none) return refusal_of_heartbeat(error);
  if (caller.generation < 0) return depart(caller, now);

  Seat& member = members_.at(caller.member_id);
  if (!joins && !has_valid_epoch(beat, member.current))
    return refusal_of_heartbeat(GroupError::fenced_member_epoch);
  const bool may_have_missed_it = std::exchange(member.has_lost_answer, false) || joins || beat.is_full() ||
                                  caller.generation != member.current.epoch;
  const AssignedPartitions before = member.current.assigned;
  // Whoever joins owns nothing, and says all that holds for it.
  step(caller.member_id, updated_by(beat, joins ? MemberProfile() : member.profile),
       joins ? std::optional(AssignedPartitions()) : beat.owned, source, now);

  HeartbeatResult result{.epoch = member.current.epoch};
  if (may_have_missed_it || member.current.assigned != before) result.assignment = member.current.assigned;
  return result;
}

std::optional<HeartbeatResult> ConsumerGroup::quiet_heartbeat(const ConsumerHeartbeat& beat,
                                                              TopicSource& source, Deadline now) {
  const Caller& caller = beat.caller;
  if (caller.generation <= 0 || identify(caller) != GroupError::none) return std::nullopt;
  Seat& member = members_.at(caller.member_id);
  if (member.profile.classic || caller.generation != member.current.epoch) return std::nullopt;
  renew_session(member, now);
  if (beat.has_profile() || member.has_lost_answer) return std::nullopt;
  if (topics_.refresh(member.profile.pattern, source, now)) may_be_outdated_ = true;
  if (may_be_outdated_ || member.current.epoch != epoch_ || member.current.state != MemberState::stable)
    return std::nullopt;
  return HeartbeatResult{.epoch = epoch_};
}

void ConsumerGroup::note_lost_answer(const std::string& id) {
  if (const auto found = members_.find(id); found != members_.end()) found->second.has_lost_answer = true;
}

HeartbeatResult ConsumerGroup::depart(const Caller& caller, Deadline now) {
  if (caller.generation == member_epoch::leaving) {
    remove(caller.member_id);
  } else {
    Seat& member = members_.at(caller.member_id);
    set_current(caller.member_id, {.epoch = member_epoch::away, .assigned = member.current.assigned});
    member.step_ends = no_deadline;
    renew_session(member, now);
  }
  return {.epoch = caller.generation};
}

GroupError ConsumerGroup::leave(const Caller& caller) {
  Caller named = caller;
  if (named.member_id.empty() && caller.instance_id && id_of_instance_.contains(*caller.instance_id))
    named.member_id = id_of_instance_.at(*caller.instance_id);
  const GroupError error = identify(named);
  if (error == GroupError::none) remove(named.member_id);
  return error;
}

GroupError ConsumerGroup::check_epoch(const Caller& caller) const {
  const auto found = members_.find(caller.member_id);
  if (found == members_.end()) return GroupError::unknown_member;
  const bool is_current = caller.generation == found->second.current.epoch;
  if (found->second.profile.classic) return is_current ? GroupError::none : GroupError::illegal_generation;
  if (!caller.knows_member_epochs) return GroupError::unsupported_version;
  return is_current ? GroupError::none : GroupError::stale_member_epoch;
}

/// Takes in what a member has said, and moves it as far towards its target as it can go.
void ConsumerGroup::step(const std::string& id, MemberProfile profile,
                         const std::optional<AssignedPartitions>& owned, TopicSource& source, Deadline now) {
  Seat& member = members_.at(id);
  const bool has_other_topics =
      profile.topics != member.profile.topics || profile.pattern != member.profile.pattern;
  if (std::exchange(has_new_member_, false) || has_other_topics || epoch_ == 0) ++epoch_;
  if (profile != member.profile) {
    if (profile.assignor != member.profile.assignor) may_be_outdated_ = true;
    // The new subscription counts first, so that the topics which both have are not looked up again.
    topics_.add(profile);
    topics_.remove(member.profile);
    count_profile(id, member.profile, -1);
    member.profile = std::move(profile);
    count_profile(id, member.profile, +1);
  }
  renew_session(member, now);
  if (topics_.refresh(member.profile.pattern, source, now)) may_be_outdated_ = true;
  if (std::exchange(may_be_outdated_, false) || target_epoch_ != epoch_) update_targets();
  reconcile(id, owned, now);
}

void ConsumerGroup::update_targets() {
  // Static members come first, in the order of their instance ids, so that the range assignor gives them the
  // same partitions after a restart.
  std::vector<std::pair<const std::string, Seat>*> order;
  order.reserve(members_.size());
  for (auto& entry : members_) order.push_back(&entry);
  std::ranges::sort(order, {}, [](const auto* entry) {
    const auto& instance_id = entry->second.profile.instance_id;
    return std::pair<bool, std::string_view>(!instance_id, instance_id ? *instance_id : entry->first);
  });
  std::vector<Subscriber> subscribers;
  subscribers.reserve(order.size());
  for (const auto* entry : order)
    subscribers.push_back({topics_.ids_for(entry->second.profile), &entry->second.target});

  const auto run_assignor = assignor() == range_assignor ? assign_by_range : assign_uniformly;
  std::vector<AssignedPartitions> targets = run_assignor(subscribers, topics_.sizes());
  for (size_t index = 0; index < order.size(); ++index) {
    auto& [id, member] = *order[index];
    if (member.target == targets[index]) continue;
    member.target = std::move(targets[index]);
    changed_members_.insert(id);
    if (epoch_ == target_epoch_) ++epoch_;
  }
  target_epoch_ = epoch_;
}

void ConsumerGroup::reconcile(const std::string& id, const std::optional<AssignedPartitions>& owned,
                              Deadline now) {
  Seat& member = members_.at(id);
  const CurrentAssignment& current = member.current;
  const auto may_own_any = [&](const AssignedPartitions& some) {
    return std::ranges::any_of(some,
                               [&](const PartitionById& one) { return !owned || owned->contains(one); });
  };
  const bool has_arrived = current.state == MemberState::stable && current.epoch == target_epoch_;
  if (has_arrived || may_own_any(current.revoking)) return;

  CurrentAssignment next{.epoch = target_epoch_};
  for (const PartitionById& one : current.assigned)
    (member.target.contains(one) ? next.assigned : next.revoking).insert(one);
  if (may_own_any(next.revoking)) {
    // The member keeps its epoch, so that it can commit what it gives up. A second revocation in a row gets
    // the next one.
    next.epoch = std::min(current.epoch + (current.state == MemberState::unrevoked ? 1 : 0), target_epoch_);
    next.state = MemberState::unrevoked;
    begin_step(member, now);
  } else {
    next.revoking.clear();
    for (const PartitionById& one : member.target) {
      if (!holders_.contains(one) || current.revoking.contains(one)) next.assigned.insert(one);
    }
    if (next.assigned.size() < member.target.size()) next.state = MemberState::unreleased;
    member.step_ends = no_deadline;
  }
  next.previous_epoch = next.epoch == current.epoch ? current.previous_epoch : current.epoch;
  if (next != current) set_current(id, std::move(next));
}

std::vector<std::string> ConsumerGroup::advance(Deadline now) {
  std::vector<std::string> late;
  next_deadline_ = no_deadline;
  for (const auto& [id, member] : members_) {
    const Deadline end = std::min(member.session_ends, member.step_ends);
    if (end <= now) {
      late.push_back(id);
    } else {
      next_deadline_ = std::min(next_deadline_, end);
    }
  }
  for (const std::string& id : late) remove(id);
  return late;
}

ConsumerGroupState ConsumerGroup::state() const {
  if (empty()) return ConsumerGroupState::empty;
  if (target_epoch_ != epoch_) return ConsumerGroupState::assigning;
  const bool have_all_arrived = std::ranges::all_of(members_, [&](const auto& entry) {
    return entry.second.current.state == MemberState::stable && entry.second.current.epoch == epoch_;
  });
  return have_all_arrived ? ConsumerGroupState::stable : ConsumerGroupState::reconciling;
}

std::string_view ConsumerGroup::assignor() const {
  return lead_of_range_ > 0 ? range_assignor : uniform_assignor;
}

}  // namespace klog
