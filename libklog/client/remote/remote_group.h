#pragma once

#include <map>

#include "libklog/client/group_consumer.h"
#include "libklog/client/remote/coordinator_link.h"
#include "libklog/group/offsets_log.h"
#include "libklog/protocol/messages/offset_fetch.h"

namespace klog {

/// The member that commits. The defaults stand for someone outside the group, who may commit only while the
/// group is empty.
struct MemberIdentity {
  std::string id = {};
  int32_t generation = -1;
};

/// Finds one group's coordinator, and fetches and commits the group's offsets there.
class RemoteGroup {
 public:
  RemoteGroup(Cluster& cluster, std::string name);

  const std::string& name() const { return name_; }

  /// Like Cluster::retrying(), for an attempt that takes the coordinator's id.
  template <typename Attempt>
  auto retrying(Attempt attempt) {
    return coordinator_.retrying(std::move(attempt));
  }

  /// Like check_answer(), with the group as the subject of the message.
  void check(KafkaError error) const;

  /// What to do about offsets that an open transaction is about to commit.
  enum class Pending {
    ignore,
    await,  ///< Wait for the transaction. A partition's new owner would otherwise repeat its work.
  };
  Positions committed(Pending pending = Pending::ignore);
  /// Like committed(), with each commit's leader epoch and metadata.
  GroupOffsets commits(Pending pending = Pending::ignore);
  /// Waits for a transaction that is about to commit this one partition, and returns the commit.
  std::optional<OffsetCommit> stable_commit(const TopicPartition& id);

  /// The metadata that this object's commits of a partition carry. It is empty at first.
  std::string& metadata(const TopicPartition& id) { return metadata_[id]; }

  /// Returns false if the group refuses the commit because `member` is not part of its present generation.
  bool commit(const Positions& positions, const MemberIdentity& member = {});

  /// The ids that topics had when their records were read, by name.
  using TopicIds = std::map<std::string, Uuid>;
  /// Like commit(), for a reader. A commit names its topic only by name, so this function leaves out the
  /// topics that have been deleted or made anew since they were read, and erases them from `ids`.
  bool commit_reading(Positions positions, TopicIds& ids, const MemberIdentity& member);
  /// Erases from `ids` those topics of `positions` that have been deleted or made anew. Call it in
  /// retrying().
  void drop_replaced_topics(int32_t coordinator, const Positions& positions, TopicIds& ids);

  /// Like commit_reading(), where `commit` stores the offsets in a transaction.
  void commit_reading(Positions positions, TopicIds& ids, const MemberIdentity& member,
                      const std::function<void(const GroupOffsets&)>& commit);

 private:
  GroupOffsets fetch(const std::optional<ByTopic<int32_t>>& partitions, Pending pending);
  bool revoke_in_replaced_topics(const Positions& sent, TopicIds& ids, const MemberIdentity& member);
  bool send_commit(int32_t coordinator, const Positions& positions, const MemberIdentity& member);

  Cluster& cluster_;
  std::string name_;
  CoordinatorLink coordinator_;
  std::map<TopicPartition, std::string> metadata_;
};

/// The broker that coordinates each group.
using Coordinators = std::map<std::string, int32_t>;

/// Asks every broker for the groups that it coordinates.
Coordinators list_remote_groups(Cluster& cluster);

/// The commits in one group's part of an answer. Throws the group's error, or that of any partition.
GroupOffsets commits_in(const OffsetFetchResponse::Group& answer);

/// Whether the error means that the member must join again.
inline bool ends_generation(KafkaError error) {
  return error == KafkaError::rebalance_in_progress || error == KafkaError::illegal_generation ||
         error == KafkaError::unknown_member_id;
}

}  // namespace klog
