#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "libklog/coordinator/groups/group_limits.h"
#include "libklog/coordinator/groups/group_locks.h"
#include "libklog/coordinator/groups/group_summary.h"
#include "libklog/coordinator/runtime/reply.h"
#include "libklog/coordinator/runtime/state_machine.h"

namespace klog {

inline KafkaError kafka_error_of(GroupError error) { return static_cast<KafkaError>(error); }

/// What the groups with members take of the GroupLimits, in all partitions together.
struct GroupUsage {
  std::atomic<int32_t> groups = 0;
  std::atomic<int64_t> member_bytes = 0;
};

/// The classic groups of one partition that have members on this server, or expect some. Each holds its lock
/// until its last member has gone. To a group that is not here, every caller is an unknown member.
///
/// Any thread may call heartbeat(), which never waits for the disk. All other calls come from operations.
class ActiveGroups {
 public:
  ActiveGroups(const GroupLimits& limits, GroupUsage& usage, Notify log)
      : limits_(limits), usage_(usage), log_(std::move(log)) {}
  ActiveGroups(const ActiveGroups&) = delete;
  ActiveGroups& operator=(const ActiveGroups&) = delete;
  /// Tells the members that still wait to look for their coordinator again.
  ~ActiveGroups();

  bool contains(const std::string& name) const { return groups_.contains(name); }
  /// Throws an ApiError, which clients retry, if a group of either protocol would exceed the limits.
  void check_room(const std::string& name, int64_t more_bytes, bool has_members);
  static int64_t bytes_of(const Join& join);
  /// Goes on from `stored`. If that has no members, join() must follow.
  void add(const std::string& name, GroupLocks::Hold lock, const std::optional<GroupMetadata>& stored);

  // These add the group's metadata to the operation if it changes. If that record is lost, the members only
  // have to join again after a restart. So nobody waits for its commit, and a full disk stops no rebalance.
  void join(ShardOperation& operation, const std::string& name, Join join, Reply<JoinResult> reply);
  void sync(ShardOperation& operation, const std::string& name, Sync sync, Reply<SyncResult> reply);
  GroupError leave(ShardOperation& operation, const std::string& name, const Caller& caller);
  /// Drops a group whose members have gone over to a consumer group.
  void dissolve(ShardOperation& operation, const std::string& name);
  /// Acts on the timeouts that have passed.
  void tick(ShardOperation& operation);
  Deadline next_tick();

  GroupError heartbeat(const std::string& name, const Caller& caller);
  GroupError admit_commit(const std::string& name, const Caller& caller);

  ClassicGroup copy_of(const std::string& name);
  std::optional<GroupSummary> summary(const std::string& name);
  GroupSummaries summaries();

 private:
  using Guard = std::scoped_lock<std::mutex>;

  struct Group {
    ClassicGroup classic;
    GroupLocks::Hold lock;
    std::map<Ticket, Reply<JoinResult>> joining = {};
    std::map<Ticket, Reply<SyncResult>> syncing = {};
    Deadline deadline = no_deadline;  ///< As it is in deadlines_.
    int64_t bytes = 0;                ///< As they are counted in usage_.
    int64_t changes_until_recount = 0;
  };

  void count_bytes(Group& group, int64_t bytes);
  void recount_changed();
  void recount(const std::string& name);
  void set_deadline(const std::string& name, Deadline deadline);
  void take_effects(ShardOperation& operation, const std::string& name);

  const GroupLimits& limits_;
  GroupUsage& usage_;
  Notify log_;
  Ticket last_ticket_ = 0;
  std::set<std::pair<Deadline, std::string>> deadlines_;
  /// The groups whose deadline is out of date, and whose bytes are an estimate. Working those out takes a
  /// pass over all members, so a large group has it done once for many requests.
  std::set<std::string> changed_;
  std::mutex mutex_;  ///< Held to change groups_, and to use a ClassicGroup.
  std::map<std::string, Group> groups_;
};

}  // namespace klog
