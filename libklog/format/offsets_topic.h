#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "libklog/base/timestamp.h"
#include "libklog/base/types.h"

// The records of __consumer_offsets. Keys and values begin with their version, and a null value deletes its
// key. Bytes that do not fit their version are an ErrorCode::damaged; a value of a version that Kafka 4 does
// not know is an ErrorCode::unsupported.

namespace klog {

constexpr std::string_view offsets_topic = "__consumer_offsets";

/// Returns the partition of __consumer_offsets that holds all of a group's records.
int32_t offsets_partition_of(std::string_view group, int32_t partitions);

/// The key of a record whose value is an OffsetCommit.
struct OffsetCommitKey {
  std::string group;
  TopicPartition partition;

  /// Encodes version 1. A name of more than 32,767 bytes is an ErrorCode::too_large.
  std::string encode() const;
  auto operator<=>(const OffsetCommitKey&) const = default;
};

/// The key of a record whose value is a GroupMetadata.
struct GroupMetadataKey {
  std::string group;

  std::string encode() const;
  bool operator==(const GroupMetadataKey&) const = default;
};

/// The key of a record of a group that has the consumer protocol. consumer_group_records.h has the values.
struct ConsumerGroupKey {
  /// The numbers are the keys' versions.
  enum class Type : int16_t {
    group_epoch = 3,
    topic_metadata = 4,
    member = 5,
    target_epoch = 6,
    member_target = 7,
    member_assignment = 8,
    pattern = 16,
  };
  static constexpr size_t max_name_bytes = INT16_MAX;

  Type type = Type::group_epoch;
  std::string group = {};
  std::string name = {};  ///< A member's id or a pattern, if the type has one.

  bool has_name() const {
    return type != Type::group_epoch && type != Type::topic_metadata && type != Type::target_epoch;
  }
  std::string encode() const;
  bool operator==(const ConsumerGroupKey&) const = default;
};

/// The key of a record for one of the kinds of group that klog does not have, such as share groups.
struct OtherGroupKey {
  int16_t version = 0;

  bool operator==(const OtherGroupKey&) const = default;
};

using OffsetsTopicKey = std::variant<OffsetCommitKey, GroupMetadataKey, ConsumerGroupKey, OtherGroupKey>;

OffsetsTopicKey decode_offsets_topic_key(Bytes key);

/// A group's committed offset in one partition.
struct OffsetCommit {
  Offset offset{0};  ///< The offset of the next record to read.
  LeaderEpoch leader_epoch{-1};
  std::string metadata = {};
  Timestamp commit_time = no_timestamp;
  Timestamp expiry_time = no_timestamp;  ///< Only version 1 stores one.

  static OffsetCommit decode(Bytes value);
  /// Encodes version 3.
  std::string encode() const;
  bool operator==(const OffsetCommit&) const = default;
};

/// A way to assign, such as "range", and what a member tells the leader if that one is chosen.
struct GroupProtocol {
  std::string name;
  std::string metadata = {};

  bool operator==(const GroupProtocol&) const = default;
};

struct GroupMember {
  std::string id;
  std::optional<std::string> instance_id;
  std::string client_id;
  std::string client_host;
  int32_t rebalance_timeout_ms = -1;
  int32_t session_timeout_ms = -1;
  // The group's protocol type says how these two are encoded.
  std::string subscription;
  std::string assignment;
};

/// The stored state of a classic group.
struct GroupMetadata {
  std::string protocol_type;
  int32_t generation = 0;
  std::optional<std::string> protocol;
  std::optional<std::string> leader;
  Timestamp state_time = no_timestamp;  ///< When the group entered its present state.
  std::vector<GroupMember> members;

  static GroupMetadata decode(Bytes value);
  /// Encodes version 3.
  std::string encode() const;
};

constexpr std::string_view consumer_protocol_type = "consumer";

/// Decodes a GroupMember's assignment in a group of the protocol type "consumer".
std::vector<TopicPartition> decode_consumer_assignment(Bytes assignment);
std::string encode_consumer_assignment(const std::vector<TopicPartition>& partitions);
/// Returns the topics that a GroupMember's subscription names, in a group of the protocol type "consumer".
std::vector<std::string> decode_consumer_subscription(Bytes subscription);
/// Whether the assignor has added data of its own to an assignment that is not empty.
bool consumer_assignment_has_user_data(Bytes assignment);

/// What a server reads in such a subscription when it assigns the member's partitions itself.
struct ClassicSubscription {
  std::vector<std::string> topics = {};
  std::vector<TopicPartition> owned = {};  ///< What a cooperative member keeps while it joins.
  std::optional<std::string> rack = {};

  static ClassicSubscription decode(Bytes subscription);
};

}  // namespace klog
