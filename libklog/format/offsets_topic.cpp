#include "libklog/format/offsets_topic.h"

#include <cstdlib>
#include <map>

#include "libklog/base/utf8.h"
#include "libklog/format/record_fields.h"

namespace klog {
namespace {

using record_fields::FieldReader;
using record_fields::put_count;
using record_fields::put_nullable_string;
using record_fields::put_string;

constexpr int16_t commit_key_version = 1;
constexpr int16_t group_key_version = 2;
constexpr int16_t written_commit_version = 3;
constexpr int16_t written_group_version = 3;
constexpr int16_t flexible_value_version = 4;  ///< Of both kinds of value, and the newest.

void put_member(const GroupMember& member, ByteBuffer& out) {
  put_string(member.id, out);
  put_nullable_string(member.instance_id, out);
  put_string(member.client_id, out);
  put_string(member.client_host, out);
  out.put<int32_t>(member.rebalance_timeout_ms);
  out.put<int32_t>(member.session_timeout_ms);
  for (const Bytes blob : {Bytes(member.subscription), Bytes(member.assignment)}) {
    put_count(blob.size(), out);
    out.append(blob);
  }
}

GroupMember read_member(FieldReader& fields, int16_t version) {
  GroupMember member;
  member.id = fields.string();
  if (version >= 3) member.instance_id = fields.nullable_string();
  member.client_id = fields.string();
  member.client_host = fields.string();
  if (version >= 1) member.rebalance_timeout_ms = fields.get<int32_t>();
  member.session_timeout_ms = fields.get<int32_t>();
  member.subscription = fields.blob();
  member.assignment = fields.blob();
  fields.skip_tagged_fields();
  return member;
}

std::vector<TopicPartition> read_named_partitions(FieldReader& fields) {
  std::vector<TopicPartition> partitions;
  for (int64_t topics = fields.count(); topics > 0; --topics) {
    const std::string topic = fields.string();
    for (int64_t left = fields.count(); left > 0; --left)
      partitions.push_back({topic, fields.get<int32_t>()});
  }
  return partitions;
}

/// Java's String.hashCode(), which runs over UTF-16 units.
int32_t java_hash(std::string_view text) {
  constexpr CodePoint replacement{0xfffd, 1};
  uint32_t hash = 0;
  const auto add = [&](uint32_t unit) { hash = 31 * hash + unit; };
  while (!text.empty()) {
    const auto [code, size] = first_code_point(text).value_or(replacement);
    text.remove_prefix(size);
    if (code < 0x10000) {
      add(code);
    } else {
      add(0xd800 + ((code - 0x10000) >> 10));
      add(0xdc00 + (code & 0x3ff));
    }
  }
  return static_cast<int32_t>(hash);
}

}  // namespace

int32_t offsets_partition_of(std::string_view group, int32_t partitions) {
  const int32_t hash = java_hash(group);
  return hash == INT32_MIN ? 0 : std::abs(hash) % partitions;
}

std::string OffsetCommitKey::encode() const {
  ByteBuffer out;
  out.put<int16_t>(commit_key_version);
  put_string(group, out);
  put_string(partition.topic, out);
  out.put<int32_t>(partition.partition);
  return std::string(out.view());
}

std::string GroupMetadataKey::encode() const {
  ByteBuffer out;
  out.put<int16_t>(group_key_version);
  put_string(group, out);
  return std::string(out.view());
}

std::string ConsumerGroupKey::encode() const {
  ByteBuffer out;
  out.put<int16_t>(static_cast<int16_t>(type));
  put_string(group, out);
  if (has_name()) put_string(name, out);
  return std::string(out.view());
}

OffsetsTopicKey decode_offsets_topic_key(Bytes key) {
  FieldReader fields(key);
  const auto version = fields.get<int16_t>();
  if (version < 0) fail(ErrorCode::damaged, "the key's version is {}", version);
  using Type = ConsumerGroupKey::Type;
  if (const auto type = static_cast<Type>(version);
      (type >= Type::group_epoch && type <= Type::member_assignment) || type == Type::pattern) {
    ConsumerGroupKey consumer{type, fields.string()};
    if (consumer.has_name()) consumer.name = fields.string();
    return consumer;
  }
  if (version > group_key_version) return OtherGroupKey{version};
  if (version == group_key_version) return GroupMetadataKey{fields.string()};
  OffsetCommitKey commit;
  commit.group = fields.string();
  commit.partition.topic = fields.string();
  commit.partition.partition = fields.get<int32_t>();
  return commit;
}

OffsetCommit OffsetCommit::decode(Bytes value) {
  FieldReader fields(value);
  const int16_t version = fields.value_version(flexible_value_version);
  OffsetCommit commit;
  commit.offset = Offset(fields.get<int64_t>());
  if (version >= 3) commit.leader_epoch = LeaderEpoch(fields.get<int32_t>());
  commit.metadata = fields.nullable_string().value_or("");
  commit.commit_time = fields.time();
  if (version == 1) commit.expiry_time = fields.time();
  fields.skip_tagged_fields();
  return commit;
}

std::string OffsetCommit::encode() const {
  ByteBuffer out;
  out.put<int16_t>(written_commit_version);
  out.put<int64_t>(offset.value);
  out.put<int32_t>(leader_epoch.value);
  put_string(metadata, out);
  out.put<int64_t>(epoch_ms(commit_time));
  return std::string(out.view());
}

GroupMetadata GroupMetadata::decode(Bytes value) {
  FieldReader fields(value);
  const int16_t version = fields.value_version(flexible_value_version);
  GroupMetadata group;
  group.protocol_type = fields.string();
  group.generation = fields.get<int32_t>();
  group.protocol = fields.nullable_string();
  group.leader = fields.nullable_string();
  if (version >= 2) group.state_time = fields.time();
  for (int64_t left = fields.count(); left > 0; --left) group.members.push_back(read_member(fields, version));
  fields.skip_tagged_fields();
  return group;
}

std::string GroupMetadata::encode() const {
  ByteBuffer out;
  out.put<int16_t>(written_group_version);
  put_string(protocol_type, out);
  out.put<int32_t>(generation);
  put_nullable_string(protocol, out);
  put_nullable_string(leader, out);
  out.put<int64_t>(epoch_ms(state_time));
  put_count(members.size(), out);
  for (const GroupMember& member : members) put_member(member, out);
  return std::string(out.view());
}

std::vector<TopicPartition> decode_consumer_assignment(Bytes assignment) {
  if (assignment.empty()) return {};
  FieldReader fields(assignment);
  fields.get<int16_t>();  // The version. All versions begin alike.
  return read_named_partitions(fields);
}

bool consumer_assignment_has_user_data(Bytes assignment) {
  FieldReader fields(assignment);
  fields.get<int16_t>();
  read_named_partitions(fields);
  return !fields.blob().empty();
}

std::string encode_consumer_assignment(const std::vector<TopicPartition>& partitions) {
  std::map<std::string_view, std::vector<int32_t>> topics;
  for (const TopicPartition& id : partitions) topics[id.topic].push_back(id.partition);
  ByteBuffer out;
  out.put<int16_t>(0);  // The version.
  put_count(topics.size(), out);
  for (const auto& [topic, numbers] : topics) {
    put_string(topic, out);
    put_count(numbers.size(), out);
    for (const int32_t number : numbers) out.put<int32_t>(number);
  }
  out.put<int32_t>(-1);  // No data of the assignor's own.
  return std::string(out.view());
}

std::vector<std::string> decode_consumer_subscription(Bytes subscription) {
  FieldReader fields(subscription);
  fields.get<int16_t>();  // The version. All versions begin alike.
  std::vector<std::string> topics;
  for (int64_t left = fields.count(); left > 0; --left) topics.push_back(fields.string());
  return topics;
}

ClassicSubscription ClassicSubscription::decode(Bytes subscription) {
  FieldReader fields(subscription);
  const auto version = fields.get<int16_t>();
  ClassicSubscription decoded;
  for (int64_t left = fields.count(); left > 0; --left) decoded.topics.push_back(fields.string());
  if (version < 1) return decoded;
  fields.blob();  // The assignor's own data.
  decoded.owned = read_named_partitions(fields);
  if (version < 3) return decoded;
  fields.get<int32_t>();  // The generation.
  decoded.rack = fields.nullable_string();
  return decoded;
}

}  // namespace klog
