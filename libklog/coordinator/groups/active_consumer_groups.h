#pragma once

#include "libklog/coordinator/groups/active_groups.h"
#include "libklog/group/offsets_log.h"

namespace klog {

/// Like ActiveGroups, for the groups of the consumer protocol. It also moves a group that has members between
/// the two.
///
/// Any thread may call visit(). All other calls come from operations, and `stored` is then the group as the
/// log has it now.
class ActiveConsumerGroups {
 public:
  using Use = std::function<void(ConsumerGroup&)>;

  ActiveConsumerGroups(const GroupLimits& limits, GroupUsage& usage, ActiveGroups& classic, Notify log)
      : limits_(limits), usage_(usage), classic_(classic), log_(std::move(log)) {}
  ActiveConsumerGroups(const ActiveConsumerGroups&) = delete;
  ActiveConsumerGroups& operator=(const ActiveConsumerGroups&) = delete;
  ~ActiveConsumerGroups();

  bool contains(const std::string& name) const { return groups_.contains(name); }

  /// Goes on from `state`. If that has no members, change() must follow.
  void add(const std::string& name, GroupLocks::Hold lock, const StoredConsumerGroup& state,
           const StoredGroup& stored);
  /// Takes over an active classic group. One that cannot change stays as it is, and is an
  /// ErrorCode::unsupported. change() must follow.
  void upgrade(ShardOperation& operation, const std::string& name, GroupLocks::Hold lock,
               const StoredGroup& stored, TopicSource& topics);

  /// Runs `use`, and adds what has changed to the operation's records. A group that is left without members
  /// is dropped, and one that is left with classic members becomes classic again.
  void change(ShardOperation& operation, const std::string& name, const StoredGroup& stored,
              TopicSource& topics, const Use& use);
  /// Runs `use`, which must change nothing that has to be stored at once. Returns false if the group is not
  /// here. It waits only while another thread uses the same group.
  bool visit(const std::string& name, const Use& use);

  Deadline next_tick() const { return deadlines_.empty() ? no_deadline : deadlines_.begin()->first; }
  /// The groups whose deadline has passed. Unless change() follows, each is due again in a second.
  std::vector<std::string> take_due();
  /// A Use that acts on the timeouts that have passed.
  Use timing_out(ShardOperation& operation, const std::string& name);

  /// Without the members.
  GroupSummaries summaries();

 private:
  struct Group {
    Group(ConsumerGroup its_state, GroupLocks::Hold its_lock)
        : state(std::move(its_state)), lock(std::move(its_lock)) {}

    std::mutex mutex;  ///< Held to use `state`.
    ConsumerGroup state;
    GroupLocks::Hold lock;
    /// What the log may not have yet. An append can fail, so a part stays here until a later operation has
    /// found it in the log.
    GroupParts unconfirmed;
    Deadline deadline = no_deadline;  ///< As it is in deadlines_.
    int64_t bytes = 0;                ///< As they are counted in usage_.
  };

  bool downgrade(ShardOperation& operation, const std::string& name, const StoredGroup& stored,
                 TopicSource& topics);
  void drop(ShardOperation& operation, const std::string& name);
  void note_needs(const std::string& name, Deadline deadline, int64_t bytes);
  void log_later(ShardOperation& operation, const std::string& name, const std::string& event);

  const GroupLimits& limits_;
  GroupUsage& usage_;
  ActiveGroups& classic_;
  Notify log_;
  std::set<std::pair<Deadline, std::string>> deadlines_;
  std::mutex mutex_;  ///< Held to change groups_, and to read it outside an operation.
  std::map<std::string, std::shared_ptr<Group>> groups_;
};

}  // namespace klog
