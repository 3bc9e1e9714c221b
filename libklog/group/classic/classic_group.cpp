#include "libklog/group/classic/classic_group.h"

#include <algorithm>

// The parts of ClassicGroup that deal with joins are in joining.cpp.

namespace klog {

void ClassicGroup::restore(const GroupMetadata& stored, Deadline now) {
  generation_ = stored.generation;
  protocol_type_ = stored.protocol_type;
  if (stored.members.empty()) return;
  state_ = GroupState::stable;
  protocol_ = stored.protocol.value_or("");
  leader_ = stored.leader.value_or("");
  for (GroupMember profile : stored.members) {
    GroupProtocol protocol{protocol_, std::exchange(profile.subscription, {})};
    members_.add({std::move(profile), {std::move(protocol)}}).renew_session(now);
  }
  if (leader_.empty()) begin_rebalance(now);
}

void ClassicGroup::dissolve() {
  unused_ids_.clear();
  while (!members_.empty()) remove(std::string(members_.begin()->first), GroupError::rebalance_in_progress);
}

GroupError ClassicGroup::check_generation(const Caller& caller) {
  if (const GroupError error = members_.identify(caller); error != GroupError::none) return error;
  return caller.generation == generation_ ? GroupError::none : GroupError::illegal_generation;
}

void ClassicGroup::sync(Ticket ticket, Sync sync, Deadline now) {
  const auto answer = [&](Ticket whom, GroupError error) {
    effects_.synced.emplace_back().first = whom;
    effects_.synced.back().second.error = error;
  };
  if (const GroupError error = check_generation(sync.caller); error != GroupError::none)
    return answer(ticket, error);
  if (sync.protocol_type.value_or(protocol_type_) != protocol_type_ ||
      sync.protocol.value_or(protocol_) != protocol_)
    return answer(ticket, GroupError::inconsistent_protocol);
  if (state_ == GroupState::joining) return answer(ticket, GroupError::rebalance_in_progress);

  ClassicMember& member = *members_.find(sync.caller.member_id);
  member.owes_sync = false;
  if (const auto earlier = std::exchange(member.syncing, ticket))
    answer(*earlier, GroupError::rebalance_in_progress);
  if (state_ == GroupState::stable) {
    answer_sync(member, GroupError::none, now);
  } else if (sync.caller.member_id == leader_) {
    assign(std::move(sync.shares), now);
  }
}

void ClassicGroup::assign(std::vector<Sync::Share> shares, Deadline now) {
  for (Sync::Share& share : shares) {
    if (ClassicMember* member = members_.find(share.member_id))
      member->profile.assignment = std::move(share.assignment);
  }
  state_ = GroupState::stable;
  for (auto& [id, member] : members_) answer_sync(member, GroupError::none, now);
  effects_.to_store = snapshot();
}

void ClassicGroup::answer_sync(ClassicMember& member, GroupError error, Deadline now) {
  const auto ticket = std::exchange(member.syncing, std::nullopt);
  if (!ticket) return;
  effects_.synced.emplace_back(*ticket,
                               error == GroupError::none
                                   ? SyncResult{error, protocol_type_, protocol_, member.profile.assignment}
                                   : SyncResult{error});
  member.renew_session(now);
}

GroupError ClassicGroup::heartbeat(const Caller& caller, Deadline now) {
  if (const GroupError error = check_generation(caller); error != GroupError::none) return error;
  members_.find(caller.member_id)->renew_session(now);
  return state_ == GroupState::joining ? GroupError::rebalance_in_progress : GroupError::none;
}

GroupError ClassicGroup::admit_commit(const Caller& caller, Deadline now) {
  if (caller.generation < 0 && state_ == GroupState::empty) return GroupError::none;
  if (const GroupError error = check_generation(caller); error != GroupError::none) return error;
  // While others join, a member commits what it is about to give up. After that it must learn what it owns.
  if (state_ == GroupState::syncing) return GroupError::rebalance_in_progress;
  members_.find(caller.member_id)->renew_session(now);
  return GroupError::none;
}

GroupError ClassicGroup::leave(const Caller& caller, Deadline now) {
  if (unused_ids_.erase(caller.member_id) == 0) {
    Caller named = caller;
    const ClassicMember* instance = members_.find_instance(caller.instance_id);
    if (named.member_id.empty() && instance != nullptr) named.member_id = instance->profile.id;
    if (const GroupError error = members_.identify(named); error != GroupError::none) return error;
    remove(named.member_id, GroupError::unknown_member);
    begin_rebalance(now);
  }
  end_joining_if_due(now);
  return GroupError::none;
}

/// Answers the member's waiting requests with `reason`.
ClassicMember ClassicGroup::remove(const std::string& id, GroupError reason) {
  ClassicMember member = members_.take(id);
  if (const auto ticket = std::exchange(member.joining, std::nullopt)) refuse(*ticket, reason, id);
  answer_sync(member, reason, Deadline());
  return member;
}

/// Removes the members that are late. Returns whether there were any.
bool ClassicGroup::time_out(const std::function<bool(const ClassicMember&)>& is_late) {
  std::vector<std::string> late;
  for (const auto& [id, member] : members_) {
    if (is_late(member)) late.push_back(id);
  }
  for (const std::string& id : late) {
    remove(id, GroupError::unknown_member);
    effects_.timed_out.push_back(id);
  }
  return !late.empty();
}

void ClassicGroup::advance(Deadline now) {
  std::erase_if(unused_ids_, [&](const auto& entry) { return entry.second <= now; });
  const bool syncs_are_due = state_ != GroupState::joining && phase_ends_ <= now;
  if (syncs_are_due) phase_ends_ = no_deadline;
  const auto is_late = [&](const ClassicMember& member) {
    return member.expiry() <= now || (syncs_are_due && member.owes_sync);
  };
  if (time_out(is_late)) begin_rebalance(now);
  end_joining_if_due(now);
}

Deadline ClassicGroup::next_deadline() const {
  Deadline next = phase_ends_;
  for (const auto& [id, member] : members_) next = std::min(next, member.expiry());
  for (const auto& [id, expiry] : unused_ids_) next = std::min(next, expiry);
  return next;
}

GroupMetadata ClassicGroup::snapshot() const {
  const auto if_any = [&](const std::string& text) {
    return members_.empty() ? std::nullopt : std::optional(text);
  };
  return {.protocol_type = protocol_type_,
          .generation = generation_,
          .protocol = if_any(protocol_),
          .leader = if_any(leader_),
          .members = members_.profiles(protocol_)};
}

int64_t ClassicGroup::bytes() const {
  size_t total = 0;
  for (const auto& [id, expiry] : unused_ids_) total += sizeof(*unused_ids_.begin()) + id.size();
  for (const auto& [id, member] : members_) {
    const GroupMember& profile = member.profile;
    total += sizeof member + 2 * id.size() + profile.client_id.size() + profile.assignment.size();
    if (profile.instance_id) total += 2 * profile.instance_id->size();
    for (const GroupProtocol& protocol : member.protocols)
      total += sizeof protocol + protocol.name.size() + protocol.metadata.size();
  }
  return static_cast<int64_t>(total);
}

}  // namespace klog
