#pragma once

#include <map>
#include <set>

#include "libklog/group/classic/classic_group.h"
#include "libklog/group/consumer/consumer_group.h"
#include "libklog/group/offsets_log.h"
#include "libklog/group/roster.h"

namespace klog {

struct ConsumerGroupSummary {
  ConsumerGroupState state = ConsumerGroupState::empty;
  StoredConsumerGroup records = {};  ///< Each member has all of its parts.
  std::string_view assignor = uniform_assignor;
  std::map<RawTopicId, std::string> topic_names = {};  ///< Of the topics that members have or are to get.
};

/// What DescribeGroups, ConsumerGroupDescribe and ListGroups tell of a group.
struct GroupSummary {
  GroupState state = GroupState::empty;
  GroupMetadata metadata = {};
  /// Set for a group of the consumer protocol. Then `state` only tells whether it is empty, and `metadata`
  /// has only the protocol type.
  std::optional<ConsumerGroupSummary> consumer = {};

  /// A group that has no members, whatever its records say.
  static GroupSummary of_empty(const StoredGroup& stored);
  static GroupSummary of_consumer_group(ConsumerGroupSummary group);
  /// Local members appear as the consumers of a stable group.
  static GroupSummary of_local(const std::vector<Member>& members);

  /// What Kafka calls the state.
  std::string_view state_name() const;
  std::string_view type_name() const { return consumer ? "consumer" : "classic"; }
};

using GroupSummaries = std::map<std::string, GroupSummary>;

/// The topics that the members of a consumer group subscribe to.
struct Subscriptions {
  explicit Subscriptions(const GroupMetadata& group);
  explicit Subscriptions(const StoredConsumerGroup& group);

  std::set<std::string> topics;
  bool is_complete = true;  ///< False if a client has sent a subscription that cannot be decoded.
};

}  // namespace klog
