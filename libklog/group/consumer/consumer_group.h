#pragma once

#include "libklog/group/consumer/heartbeat.h"
#include "libklog/group/consumer/stored_consumer_group.h"
#include "libklog/group/consumer/subscribed_topics.h"

namespace klog {

enum class ConsumerGroupState {
  empty,
  assigning,    ///< The group has changed, and the next heartbeat will work out its target.
  reconciling,  ///< Some members have not reached their targets yet.
  stable,
};

/// Kafka's consumer group protocol (KIP-848), for one group. Like ClassicGroup, it has no clock and writes
/// nothing.
///
/// Each change of members, subscriptions or topics begins a new epoch of the group, for which an assignor
/// gives each member a target. Each member then goes there at its own pace: it gives up what it loses, gets
/// the new epoch, and gets each new partition once the last owner has let go. So no partition has two owners,
/// and nobody waits for a member whose partitions it does not get.
///
/// Members of the classic protocol may take part. They are told to join again for each step.
class ConsumerGroup {
 public:
  struct Rules {
    Duration session_timeout{45'000};
    Duration heartbeat_interval{5000};  ///< Also how often the group looks at its topics.
    int32_t max_members = 10'000;
  };

  /// Goes on from `stored`, and gives each member a new session.
  ConsumerGroup(Rules rules, const StoredConsumerGroup& stored, Deadline now);

  /// The heartbeat has a member's id, and a known assignor if any.
  HeartbeatResult heartbeat(const ConsumerHeartbeat& beat, TopicSource& source, Deadline now);
  /// Answers a heartbeat for which nothing has to be stored or assigned. Otherwise it returns nothing, and
  /// heartbeat() must follow.
  std::optional<HeartbeatResult> quiet_heartbeat(const ConsumerHeartbeat& beat, TopicSource& source,
                                                 Deadline now);
  /// Says that a member has not got the result of its last heartbeat, so it is told its assignment again.
  void note_lost_answer(const std::string& id);
  /// For LeaveGroup, which may name any member, and a static one by its instance id alone.
  GroupError leave(const Caller& caller);
  /// Whether `caller` is a member at its present epoch, as commits and fetches of offsets need.
  GroupError check_epoch(const Caller& caller) const;

  // The requests of classic members. They never wait for each other. If `source` throws, nothing has changed.
  JoinResult classic_join(Join join, TopicSource& source, Deadline now);
  SyncResult classic_sync(const Sync& sync, TopicSource& source, Deadline now);
  GroupError classic_heartbeat(const Caller& caller, Deadline now);

  /// Removes the members that are late, and returns their ids.
  std::vector<std::string> advance(Deadline now);
  /// advance() has no work before this time.
  Deadline next_deadline() const { return next_deadline_; }

  /// The members and patterns that may have changed since the last call.
  GroupParts take_changes();
  /// The epochs, and those of `parts` that the group has.
  StoredConsumerGroup snapshot(const GroupParts& parts) const;
  StoredConsumerGroup snapshot() const;

  ConsumerGroupState state() const;
  /// The one that most members ask for.
  std::string_view assignor() const;
  bool empty() const { return members_.empty(); }
  bool has_only_classic_members() const { return !empty() && classic_members_ == std::ssize(members_); }
  /// Roughly the memory that the members and their partitions take.
  int64_t bytes() const;

 private:
  struct Seat {
    MemberProfile profile = {};
    CurrentAssignment current = {};
    AssignedPartitions target = {};
    Deadline session_ends = no_deadline;
    /// When the member must have given up its partitions, or a classic one have taken its next step.
    Deadline step_ends = no_deadline;
    bool has_lost_answer = false;
  };

  GroupError identify(const Caller& caller) const;
  GroupError identify_classic(const Caller& caller) const;
  bool accepts_protocols(const Join& join) const;
  GroupError admit(const std::string& id, const std::optional<std::string>& instance_id, bool is_classic);
  HeartbeatResult depart(const Caller& caller, Deadline now);
  void step(const std::string& id, MemberProfile profile, const std::optional<AssignedPartitions>& owned,
            TopicSource& source, Deadline now);
  void update_targets();
  void reconcile(const std::string& id, const std::optional<AssignedPartitions>& owned, Deadline now);
  bool waits_for_release(const Seat& member) const;

  void put(const std::string& id, Seat member);
  Seat take(const std::string& id);
  void remove(const std::string& id);
  void set_current(const std::string& id, CurrentAssignment current);
  void count_profile(const std::string& id, const MemberProfile& profile, int change);
  void count_holdings(const CurrentAssignment& current, int change);
  void renew_session(Seat& member, Deadline now);
  void begin_step(Seat& member, Deadline now);

  Rules rules_;
  int32_t epoch_;
  int32_t target_epoch_;
  bool has_new_member_ = false;  ///< admit() has added one, for which step() begins an epoch.
  /// The topics or the assignor may have changed. That begins an epoch only if it changes a target.
  bool may_be_outdated_ = true;
  std::map<std::string, Seat> members_;
  SubscribedTopics topics_;
  std::set<std::string> changed_members_;
  Deadline next_deadline_ = no_deadline;

  // What follows from members_, so that a heartbeat takes no pass over them.
  std::map<std::string, std::string> id_of_instance_;
  std::map<PartitionById, int64_t> holders_;  ///< Of the partitions that are assigned or being revoked.
  std::map<std::string, int64_t> classic_supporters_;  ///< How many classic members offer each protocol.
  int64_t classic_members_ = 0;
  int64_t lead_of_range_ = 0;  ///< The votes for the range assignor, less those for the uniform one.
  int64_t profile_bytes_ = 0;
};

}  // namespace klog
