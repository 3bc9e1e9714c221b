#pragma once

#include "libklog/client/group_consumer.h"
#include "libklog/client/remote/cluster.h"

namespace klog {

/// Who commits. The defaults stand for someone outside the group, who may only while it is empty.
struct MemberIdentity {
  std::string id = {};
  int32_t generation = -1;
};

/// The way to one group's coordinator, and the offsets that it keeps.
class RemoteGroup {
 public:
  RemoteGroup(Cluster& cluster, std::string name) : cluster_(cluster), name_(std::move(name)) {}

  const std::string& name() const { return name_; }

  /// Cluster::retrying() for an attempt that takes the coordinator's id.
  template <typename Attempt>
  auto retrying(Attempt attempt) {
    return cluster_.retrying([&] {
      try {
        if (!coordinator_) coordinator_ = find_coordinator();
        return attempt(*coordinator_);
      } catch (const Setback&) {
        coordinator_.reset();
        throw;
      }
    });
  }

  void check(KafkaError error) const;

  Positions committed();
  /// Returns false if the group does not take them from `member` as it is now.
  bool commit(const Positions& positions, const MemberIdentity& member = {});

 private:
  int32_t find_coordinator();

  Cluster& cluster_;
  std::string name_;
  std::optional<int32_t> coordinator_;
};

/// The member must join again.
inline bool ends_generation(KafkaError error) {
  return error == KafkaError::rebalance_in_progress || error == KafkaError::illegal_generation ||
         error == KafkaError::unknown_member_id;
}

}  // namespace klog
