#pragma once

#include <map>

#include "libklog/format/batch_builder.h"
#include "libklog/format/consumer_group_records.h"

// A group of the consumer protocol as __consumer_offsets holds it: in several records for each member.

namespace klog {

/// Each part is one record.
struct StoredMember {
  std::optional<MemberProfile> profile = {};
  std::optional<AssignedPartitions> target = {};
  std::optional<CurrentAssignment> current = {};

  bool operator==(const StoredMember&) const = default;
};

/// Picks some of a group's members and patterns.
struct GroupParts {
  std::set<std::string> members = {};
  std::set<std::string> patterns = {};

  void merge(GroupParts other) {
    members.merge(other.members);
    patterns.merge(other.patterns);
  }
};

struct StoredConsumerGroup {
  std::optional<int32_t> epoch = {};
  std::optional<int32_t> target_epoch = {};
  std::map<std::string, StoredMember> members = {};
  std::map<std::string, std::set<std::string>> patterns = {};  ///< With the topics that each matches.
  bool has_topic_metadata = false;                             ///< A record that only Kafka 4.0 writes.
  Timestamp changed_at = no_timestamp;

  /// Whether the group has no record.
  bool empty() const {
    return !epoch && !target_epoch && members.empty() && patterns.empty() && !has_topic_metadata;
  }
  GroupParts parts() const;
  /// What is left once all members have gone.
  StoredConsumerGroup without_members() const;
  /// The topics that a member names, or that its pattern matches.
  std::set<std::string> topics_of(const StoredMember& member) const;

  /// Takes in the group's next record, and returns roughly how much memory that adds. A value that cannot be
  /// decoded counts as a tombstone: it makes a member join again, and must not hide the group's offsets.
  int64_t replay(const ConsumerGroupKey& key, const Record& record);
};

/// Adds the records that turn `stored` into `wanted`, as far as the epochs and `parts` go. Their order is one
/// that Kafka can load. Returns the parts that differ.
GroupParts add_differences(BatchBuilder& batch, const std::string& group, const StoredConsumerGroup& stored,
                           const StoredConsumerGroup& wanted, const GroupParts& parts);

}  // namespace klog
