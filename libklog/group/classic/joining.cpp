#include <algorithm>

#include "libklog/group/classic/classic_group.h"

// How members come into a ClassicGroup.

namespace klog {
namespace {

void update(ClassicMembers& members, ClassicMember& member, Join join) {
  member.profile.client_id = std::move(join.client_id);
  member.profile.client_host = std::move(join.client_host);
  member.profile.session_timeout_ms = static_cast<int32_t>(join.session_timeout.count());
  member.profile.rebalance_timeout_ms = static_cast<int32_t>(join.rebalance_timeout.count());
  members.set_protocols(member, std::move(join.protocols));
}

}  // namespace

void ClassicGroup::join(Ticket ticket, Join join, Deadline now) {
  const std::string id = join.caller.member_id;
  if (!accepts_protocols(join)) return refuse(ticket, GroupError::inconsistent_protocol, id);

  const bool brings_unused_id = !join.caller.instance_id && unused_ids_.erase(id) > 0;
  if (!id.empty() && !brings_unused_id) {
    if (const GroupError error = members_.identify(join.caller); error != GroupError::none)
      return refuse(ticket, error, id);
    rejoin(*members_.find(id), ticket, std::move(join), now);
  } else if (const ClassicMember* old = members_.find_instance(join.caller.instance_id)) {
    replace_instance(std::string(old->profile.id), ticket, std::move(join), now);
  } else if (std::ssize(members_) >= rules_.max_members) {
    refuse(ticket, GroupError::group_is_full, "");
  } else if (id.empty() && !join.caller.instance_id && join.can_fetch_id) {
    give_out_id(ticket, join, now);
  } else {
    add_member(ticket, std::move(join), now);
  }
  end_joining_if_due(now);
}

void ClassicGroup::refuse(Ticket ticket, GroupError error, std::string member_id) {
  effects_.joined.emplace_back(ticket, JoinResult{error, std::move(member_id)});
}

bool ClassicGroup::accepts_protocols(const Join& join) const {
  if (join.protocol_type.empty() || join.protocols.size() > max_protocols_of_member) return false;
  if (!members_.empty() && join.protocol_type != protocol_type_) return false;
  return std::ranges::any_of(
      join.protocols, [&](const GroupProtocol& protocol) { return members_.all_support(protocol.name); });
}

/// A client that gives up on a long join and tries again would otherwise leave a member behind each time.
void ClassicGroup::give_out_id(Ticket ticket, const Join& join, Deadline now) {
  if (std::ssize(unused_ids_) >= rules_.max_members) return refuse(ticket, GroupError::group_is_full, "");
  unused_ids_[join.fresh_id] = now + join.session_timeout;
  refuse(ticket, GroupError::member_id_required, join.fresh_id);
}

void ClassicGroup::add_member(Ticket ticket, Join join, Deadline now) {
  ClassicMember member;
  member.profile.id = join.caller.member_id.empty() ? join.fresh_id : join.caller.member_id;
  member.profile.instance_id = join.caller.instance_id;
  member.joining = ticket;
  if (state_ == GroupState::empty) {
    protocol_type_ = join.protocol_type;
    leader_ = member.profile.id;
    initial_delay_limit_ = now + std::max(join.rebalance_timeout, rules_.initial_rebalance_delay);
  }
  update(members_, members_.add(std::move(member)), std::move(join));
  begin_rebalance(now);
  if (initial_delay_limit_)
    phase_ends_ = std::min(now + rules_.initial_rebalance_delay, *initial_delay_limit_);
}

/// A static member has restarted. It takes over its assignment, and its old id is fenced from now on.
void ClassicGroup::replace_instance(const std::string& old_id, Ticket ticket, Join join, Deadline now) {
  const bool can_skip_assignment = join.can_skip_assignment;
  const std::string id = join.fresh_id;
  ClassicMember& member = members_.add([&] {
    ClassicMember successor = remove(old_id, GroupError::fenced_instance);
    successor.profile.id = id;
    return successor;
  }());
  update(members_, member, std::move(join));
  member.renew_session(now);

  // Told that it leads, a client that cannot skip would make an assignment that nobody is given.
  JoinResult result = welcome(id);
  if (leader_ == old_id) leader_ = id;
  if (can_skip_assignment && leader_ == id) {
    result = welcome(id);
    result.skip_assignment = true;
  }
  if (state_ == GroupState::stable && members_.elect_protocol() == protocol_) {
    effects_.joined.emplace_back(ticket, std::move(result));
    effects_.to_store = snapshot();
  } else {
    member.joining = ticket;
    begin_rebalance(now);
  }
}

void ClassicGroup::rejoin(ClassicMember& member, Ticket ticket, Join join, Deadline now) {
  const std::string& id = member.profile.id;
  // A leader joins a stable group when it has seen a reason to assign anew, such as more partitions. Anyone
  // else who brings nothing new has only missed the last answer.
  const bool repeats = join.protocols == member.protocols &&
                       (state_ == GroupState::syncing || (state_ == GroupState::stable && id != leader_));
  if (repeats) {
    effects_.joined.emplace_back(ticket, welcome(id));
    return;
  }
  if (const auto earlier = std::exchange(member.joining, ticket))
    refuse(*earlier, GroupError::rebalance_in_progress, id);
  update(members_, member, std::move(join));
  begin_rebalance(now);
}

void ClassicGroup::begin_rebalance(Deadline now) {
  if (state_ == GroupState::joining) return;
  for (auto& [id, member] : members_) {
    answer_sync(member, GroupError::rebalance_in_progress, now);
    member.owes_sync = false;
  }
  state_ = GroupState::joining;
  phase_ends_ = now + members_.longest_rebalance_timeout();
}

void ClassicGroup::end_joining_if_due(Deadline now) {
  if (state_ != GroupState::joining) return;
  const auto has_joined = [](const auto& entry) { return entry.second.joining.has_value(); };
  const bool is_complete = !initial_delay_limit_ && unused_ids_.empty() && members_.have_all_joined();
  if (!is_complete && !members_.empty() && now < phase_ends_) return;

  initial_delay_limit_.reset();
  // A static member keeps its place, and its share, for as long as its session lasts.
  time_out([](const ClassicMember& member) { return !member.joining && !member.profile.instance_id; });
  if (members_.empty()) return become_empty();
  const auto first_joined = std::ranges::find_if(members_, has_joined);
  if (first_joined == members_.end()) {
    phase_ends_ = now + std::max(members_.longest_rebalance_timeout(), Duration(1000));
    return;
  }
  const ClassicMember* leader = members_.find(leader_);
  if (leader == nullptr || !leader->joining) leader_ = first_joined->first;
  begin_generation(now);
}

void ClassicGroup::begin_generation(Deadline now) {
  ++generation_;
  protocol_ = members_.elect_protocol();
  state_ = GroupState::syncing;
  phase_ends_ = now + members_.longest_rebalance_timeout();
  for (auto& [id, member] : members_) {
    member.profile.assignment.clear();
    member.owes_sync = true;
    if (const auto ticket = std::exchange(member.joining, std::nullopt)) {
      effects_.joined.emplace_back(*ticket, welcome(id));
      member.renew_session(now);
    }
  }
}

void ClassicGroup::become_empty() {
  ++generation_;
  protocol_.clear();
  leader_.clear();
  state_ = GroupState::empty;
  phase_ends_ = no_deadline;
  effects_.to_store = snapshot();
}

JoinResult ClassicGroup::welcome(const std::string& member_id) const {
  return {.member_id = member_id,
          .generation = generation_,
          .protocol_type = protocol_type_,
          .protocol = protocol_,
          .leader = leader_,
          .members = member_id == leader_ ? members_.profiles(protocol_) : std::vector<GroupMember>()};
}

}  // namespace klog
