#pragma once

#include <array>
#include <set>

#include "libklog/format/offsets_topic.h"

// The values of the records that have a ConsumerGroupKey. All have version 0. Errors are as in
// offsets_topic.h.

namespace klog {

using RawTopicId = std::array<char, 16>;

/// The form that Topic::id has.
std::string topic_id_text(const RawTopicId& id);

/// A consumer group names topics by their ids, so that a topic which is made anew is another one.
struct PartitionById {
  RawTopicId topic = {};
  int32_t partition = 0;

  auto operator<=>(const PartitionById&) const = default;
};

using AssignedPartitions = std::set<PartitionById>;

/// What a consumer group knows of a member that speaks the classic protocol.
struct ClassicProfile {
  int32_t session_timeout_ms = 0;
  std::vector<GroupProtocol> protocols = {};  ///< The preferred one first.

  bool operator==(const ClassicProfile&) const = default;
};

/// What a member has said of itself.
struct MemberProfile {
  std::optional<std::string> instance_id = {};
  std::optional<std::string> rack = {};
  std::string client_id = {};
  std::string client_host = {};
  std::set<std::string> topics = {};
  std::string pattern = {};  ///< Empty for none.
  int32_t rebalance_timeout_ms = -1;
  std::optional<std::string> assignor = {};
  std::optional<ClassicProfile> classic = {};

  static MemberProfile decode(Bytes value);
  std::string encode() const;
  bool operator==(const MemberProfile&) const = default;
};

enum class MemberState : int8_t {
  stable = 0,
  unrevoked = 1,   ///< The member has yet to give up partitions.
  unreleased = 2,  ///< The member waits for partitions that others have yet to give up.
};

/// How far a member has come on the way to its target.
struct CurrentAssignment {
  int32_t epoch = 0;
  int32_t previous_epoch = 0;
  MemberState state = MemberState::stable;
  AssignedPartitions assigned = {};
  AssignedPartitions revoking = {};

  static CurrentAssignment decode(Bytes value);
  std::string encode() const;
  bool operator==(const CurrentAssignment&) const = default;
};

// The group's epoch, and the epoch of its target, have values of one form.
int32_t decode_group_epoch(Bytes value);
std::string encode_group_epoch(int32_t epoch);

AssignedPartitions decode_member_target(Bytes value);
std::string encode_member_target(const AssignedPartitions& target);

// The topics that a pattern matches.
std::set<std::string> decode_pattern_topics(Bytes value);
std::string encode_pattern_topics(const std::set<std::string>& topics, Timestamp matched_at);

}  // namespace klog
