#pragma once

#include <functional>
#include <utility>

#include "libklog/group/classic/members.h"

namespace klog {

enum class GroupState {
  empty,
  joining,  ///< The group waits for its members to join again.
  syncing,  ///< The group waits for the leader's assignment.
  stable,
};

/// Kafka's classic group protocol, for one group. It has no clock and does no I/O: the time is passed in, and
/// what must be done piles up for take_effects(). Subscriptions and assignments are opaque to it, so eager
/// and cooperative assignors differ only in when their members join.
class ClassicGroup {
 public:
  struct Rules {
    /// A group that was empty waits so long after each new member, so that they all make one rebalance.
    Duration initial_rebalance_delay{0};
    int32_t max_members = 10'000;  ///< Also the limit for ids that are given out and not used yet.
  };

  explicit ClassicGroup(Rules rules) : rules_(rules) {}

  /// Goes on from the stored metadata, and gives each member a new session. Call it before any other change.
  /// Members without a leader are told to join again.
  void restore(const GroupMetadata& stored, Deadline now);

  void join(Ticket ticket, Join join, Deadline now);
  void sync(Ticket ticket, Sync sync, Deadline now);
  GroupError heartbeat(const Caller& caller, Deadline now);
  /// A static member may be named by its instance id alone.
  GroupError leave(const Caller& caller, Deadline now);
  /// Whether `caller` may commit offsets. An outsider, with no generation, may while there are no members.
  GroupError admit_commit(const Caller& caller, Deadline now);

  /// Hands the members over to another kind of group: it forgets them, and tells those that wait to join
  /// again.
  void dissolve();

  /// Acts on the timeouts that have passed.
  void advance(Deadline now);
  /// When advance() has work next. heartbeat() and admit_commit() never bring that forward.
  Deadline next_deadline() const;
  /// The part of next_deadline() that is not the end of a session, and that takes no pass over the members.
  Deadline end_of_phase() const { return phase_ends_; }

  GroupEffects take_effects() { return std::exchange(effects_, {}); }

  GroupState state() const { return state_; }
  int32_t generation() const { return generation_; }
  const std::string& protocol_type() const { return protocol_type_; }
  const ClassicMembers& members() const { return members_; }
  /// Whether the group has no members and expects none, so that its coordinator may drop it.
  bool is_idle() const { return members_.empty() && unused_ids_.empty(); }
  /// The members, and those that are expected.
  int64_t size() const { return std::ssize(members_) + std::ssize(unused_ids_); }
  GroupMetadata snapshot() const;
  /// Roughly the memory that the members' ids, subscriptions and assignments take.
  int64_t bytes() const;

 private:
  void refuse(Ticket ticket, GroupError error, std::string member_id);
  bool accepts_protocols(const Join& join) const;
  void give_out_id(Ticket ticket, const Join& join, Deadline now);
  void add_member(Ticket ticket, Join join, Deadline now);
  void replace_instance(const std::string& old_id, Ticket ticket, Join join, Deadline now);
  void rejoin(ClassicMember& member, Ticket ticket, Join join, Deadline now);
  ClassicMember remove(const std::string& id, GroupError reason);
  bool time_out(const std::function<bool(const ClassicMember&)>& is_late);

  void begin_rebalance(Deadline now);
  void end_joining_if_due(Deadline now);
  void begin_generation(Deadline now);
  void become_empty();
  JoinResult welcome(const std::string& member_id) const;

  GroupError check_generation(const Caller& caller);
  void assign(std::vector<Sync::Share> shares, Deadline now);
  void answer_sync(ClassicMember& member, GroupError error, Deadline now);

  Rules rules_;
  GroupState state_ = GroupState::empty;
  int32_t generation_ = 0;
  std::string protocol_type_;
  std::string protocol_;
  std::string leader_;
  ClassicMembers members_;
  std::map<std::string, Deadline> unused_ids_;
  /// When the group stops waiting for its members' joins, or after those for their syncs.
  Deadline phase_ends_ = no_deadline;
  /// Set while the initial delay runs. New members cannot prolong the delay beyond it.
  std::optional<Deadline> initial_delay_limit_;
  GroupEffects effects_;
};

}  // namespace klog
