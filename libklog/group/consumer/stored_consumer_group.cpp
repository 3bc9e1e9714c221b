#include "libklog/group/consumer/stored_consumer_group.h"

#include <functional>

#include "libklog/base/error.h"

namespace klog {
namespace {

using RecordType = ConsumerGroupKey::Type;
using PatternTopics = std::set<std::string>;

/// What an element of a set takes, with its node.
constexpr int64_t element_bytes = 80;

int64_t memory_of(const PatternTopics& topics) {
  int64_t bytes = element_bytes;
  for (const std::string& topic : topics) bytes += element_bytes + std::ssize(topic);
  return bytes;
}

int64_t memory_of(const StoredMember& member) {
  if (member == StoredMember()) return 0;
  int64_t bytes = sizeof member;
  if (member.profile) bytes += memory_of(member.profile->topics);
  if (member.target) bytes += element_bytes * std::ssize(*member.target);
  if (member.current) bytes += element_bytes * std::ssize(member.current->assigned);
  return bytes;
}

template <typename Value>
std::optional<Value> decoded_value(const Record& record, Value (*decode)(Bytes)) {
  std::optional<Value> value;
  best_effort("the member only has to join again", [&] {
    if (record.value) value = decode(*record.value);
  });
  return value;
}

template <typename Value>
std::optional<Value> entry_in(const std::map<std::string, Value>& all, const std::string& name) {
  const auto found = all.find(name);
  return found == all.end() ? std::nullopt : std::optional(found->second);
}

/// Adds a record for each value that differs.
class DifferenceWriter {
 public:
  DifferenceWriter(BatchBuilder& batch, const std::string& group) : batch_(batch), group_(group) {}

  template <typename Value, typename Encode>
  void add(RecordType type, const std::string& name, const std::optional<Value>& stored,
           const std::optional<Value>& wanted, Encode encode) {
    if (stored == wanted) return;
    if (!wanted) return add_tombstone(type, name);
    batch_.add({.timestamp = now_,
                .key = ConsumerGroupKey{type, group_, name}.encode(),
                .value = std::invoke(encode, *wanted)});
  }
  void add_tombstone(RecordType type, const std::string& name) {
    batch_.add({.timestamp = now_, .key = ConsumerGroupKey{type, group_, name}.encode()});
  }

 private:
  BatchBuilder& batch_;
  const std::string& group_;
  Timestamp now_ = wall_clock();
};

struct MemberDifference {
  std::string id;
  StoredMember stored;
  StoredMember wanted;

  void add_profile(DifferenceWriter& out) const {
    out.add(RecordType::member, id, stored.profile, wanted.profile, &MemberProfile::encode);
  }
  void add_target(DifferenceWriter& out) const {
    out.add(RecordType::member_target, id, stored.target, wanted.target, encode_member_target);
  }
  void add_current(DifferenceWriter& out) const {
    out.add(RecordType::member_assignment, id, stored.current, wanted.current, &CurrentAssignment::encode);
  }
};

}  // namespace

GroupParts StoredConsumerGroup::parts() const {
  GroupParts all;
  for (const auto& [id, member] : members) all.members.insert(id);
  for (const auto& [pattern, topics] : patterns) all.patterns.insert(pattern);
  return all;
}

StoredConsumerGroup StoredConsumerGroup::without_members() const {
  return {.epoch = epoch.value_or(0) + (members.empty() ? 0 : 1), .target_epoch = target_epoch};
}

std::set<std::string> StoredConsumerGroup::topics_of(const StoredMember& member) const {
  if (!member.profile) return {};
  std::set<std::string> topics = member.profile->topics;
  if (const auto matched = patterns.find(member.profile->pattern); matched != patterns.end())
    topics.insert(matched->second.begin(), matched->second.end());
  return topics;
}

int64_t StoredConsumerGroup::replay(const ConsumerGroupKey& key, const Record& record) {
  changed_at = record.timestamp;
  const auto change_member = [&](auto part, auto decode) {
    StoredMember& member = members[key.name];
    const int64_t before = memory_of(member);
    member.*part = decoded_value(record, decode);
    const int64_t after = memory_of(member);
    if (after == 0) members.erase(key.name);
    return after - before;
  };
  int64_t added = 0;
  switch (key.type) {
    case RecordType::group_epoch: epoch = decoded_value(record, decode_group_epoch); break;
    case RecordType::target_epoch: target_epoch = decoded_value(record, decode_group_epoch); break;
    case RecordType::topic_metadata: has_topic_metadata = record.value.has_value(); break;
    case RecordType::member: return change_member(&StoredMember::profile, MemberProfile::decode);
    case RecordType::member_target: return change_member(&StoredMember::target, decode_member_target);
    case RecordType::member_assignment:
      return change_member(&StoredMember::current, CurrentAssignment::decode);
    case RecordType::pattern:
      if (const auto old = patterns.extract(key.name)) added -= memory_of(old.mapped());
      if (auto topics = decoded_value(record, decode_pattern_topics))
        added += memory_of(patterns[key.name] = std::move(*topics));
      break;
  }
  return added;
}

GroupParts add_differences(BatchBuilder& batch, const std::string& group, const StoredConsumerGroup& stored,
                           const StoredConsumerGroup& wanted, const GroupParts& parts) {
  DifferenceWriter out(batch, group);
  GroupParts differing;
  std::vector<MemberDifference> staying;
  for (const std::string& id : parts.members) {
    MemberDifference member{id, entry_in(stored.members, id).value_or(StoredMember()),
                            entry_in(wanted.members, id).value_or(StoredMember())};
    if (member.stored == member.wanted) continue;
    differing.members.insert(id);
    if (member.wanted.profile) {
      staying.push_back(std::move(member));
      continue;
    }
    member.add_current(out);
    member.add_target(out);
    member.add_profile(out);
  }

  for (const MemberDifference& member : staying) member.add_profile(out);
  for (const std::string& pattern : parts.patterns) {
    const auto before = entry_in(stored.patterns, pattern);
    const auto after = entry_in(wanted.patterns, pattern);
    if (before != after) differing.patterns.insert(pattern);
    out.add(RecordType::pattern, pattern, before, after,
            [](const PatternTopics& topics) { return encode_pattern_topics(topics, wall_clock()); });
  }
  if (wanted.epoch) out.add(RecordType::group_epoch, "", stored.epoch, wanted.epoch, encode_group_epoch);
  for (const MemberDifference& member : staying) member.add_target(out);
  out.add(RecordType::target_epoch, "", stored.target_epoch, wanted.target_epoch, encode_group_epoch);
  for (const MemberDifference& member : staying) member.add_current(out);
  if (stored.has_topic_metadata) out.add_tombstone(RecordType::topic_metadata, "");
  if (!wanted.epoch && stored.epoch) out.add_tombstone(RecordType::group_epoch, "");
  return differing;
}

}  // namespace klog
