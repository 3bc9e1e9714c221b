#include "libklog/format/consumer_group_records.h"

#include <map>

#include "libklog/base/base64.h"
#include "libklog/format/record_fields.h"

namespace klog {
namespace {

constexpr int16_t consumer_value_version = 0;
constexpr uint64_t classic_profile_tag = 0;

/// Writes the fields of a flexible value.
class ConsumerValueWriter : public ByteBuffer {
 public:
  static ConsumerValueWriter versioned() {
    ConsumerValueWriter out;
    out.put<int16_t>(consumer_value_version);
    return out;
  }

  void count(size_t elements) { put_unsigned_varint(elements + 1); }
  void string(Bytes text) {
    count(text.size());
    append(text);
  }
  void nullable_string(const std::optional<std::string>& text) {
    text ? string(*text) : put_unsigned_varint(0);
  }
  void strings(const std::set<std::string>& texts) {
    count(texts.size());
    for (const std::string& text : texts) string(text);
  }
  void partitions(const AssignedPartitions& assigned) {
    std::map<RawTopicId, std::vector<int32_t>> topics;
    for (const PartitionById& id : assigned) topics[id.topic].push_back(id.partition);
    count(topics.size());
    for (const auto& [topic, numbers] : topics) {
      append(Bytes(topic.data(), topic.size()));
      count(numbers.size());
      for (const int32_t number : numbers) put<int32_t>(number);
      no_tagged_fields();
    }
  }
  void no_tagged_fields() { put_unsigned_varint(0); }

  std::string without_tagged_fields() {
    no_tagged_fields();
    return std::string(view());
  }
};

record_fields::FieldReader open_consumer_value(Bytes value) {
  record_fields::FieldReader fields(value);
  fields.value_version(consumer_value_version);
  return fields;
}

std::set<std::string> read_topic_names(record_fields::FieldReader& fields) {
  std::set<std::string> names;
  for (int64_t left = fields.count(); left > 0; --left) names.insert(fields.string());
  return names;
}

AssignedPartitions read_assigned(record_fields::FieldReader& fields) {
  AssignedPartitions assigned;
  for (int64_t topics = fields.count(); topics > 0; --topics) {
    RawTopicId topic{};
    store_bytes(topic.data(), fields.bytes(std::ssize(topic)));
    for (int64_t left = fields.count(); left > 0; --left) assigned.insert({topic, fields.get<int32_t>()});
    fields.skip_tagged_fields();
  }
  return assigned;
}

std::optional<ClassicProfile> read_classic_profile(Bytes tagged_field) {
  auto fields = record_fields::FieldReader::of_flexible(tagged_field);
  const bool is_null = fields.unsigned_varint() == 0;
  if (is_null) return std::nullopt;
  ClassicProfile classic{fields.get<int32_t>()};
  for (int64_t left = fields.count(); left > 0; --left) {
    classic.protocols.push_back({fields.string(), fields.blob()});
    fields.skip_tagged_fields();
  }
  if (classic.protocols.empty()) fail(ErrorCode::damaged, "a classic member has no protocol");
  return classic;
}

std::string encode_classic_profile(const std::optional<ClassicProfile>& classic) {
  ConsumerValueWriter out;
  out.put_unsigned_varint(classic ? 1 : 0);
  if (!classic) return std::string(out.view());
  out.put<int32_t>(classic->session_timeout_ms);
  out.count(classic->protocols.size());
  for (const GroupProtocol& protocol : classic->protocols) {
    out.string(protocol.name);
    out.string(protocol.metadata);
    out.no_tagged_fields();
  }
  return out.without_tagged_fields();
}

}  // namespace

std::string topic_id_text(const RawTopicId& id) {
  ByteBuffer text;
  append_base64(Bytes(id.data(), id.size()), text, Base64::url);
  return std::string(text.view());
}

MemberProfile MemberProfile::decode(Bytes value) {
  auto fields = open_consumer_value(value);
  MemberProfile profile;
  profile.instance_id = fields.nullable_string();
  profile.rack = fields.nullable_string();
  profile.client_id = fields.string();
  profile.client_host = fields.string();
  profile.topics = read_topic_names(fields);
  profile.pattern = fields.nullable_string().value_or("");
  profile.rebalance_timeout_ms = fields.get<int32_t>();
  profile.assignor = fields.nullable_string();
  fields.for_each_tagged_field([&](uint64_t tag, const ByteReader& field) {
    if (tag == classic_profile_tag) profile.classic = read_classic_profile(field.rest());
  });
  return profile;
}

std::string MemberProfile::encode() const {
  auto out = ConsumerValueWriter::versioned();
  out.nullable_string(instance_id);
  out.nullable_string(rack);
  out.string(client_id);
  out.string(client_host);
  out.strings(topics);
  out.string(pattern);
  out.put<int32_t>(rebalance_timeout_ms);
  out.nullable_string(assignor);
  // Kafka takes a member without this field for a classic one, so even a null is written.
  const std::string field = encode_classic_profile(classic);
  out.put_unsigned_varint(1);  // The number of tagged fields.
  out.put_unsigned_varint(classic_profile_tag);
  out.put_unsigned_varint(field.size());
  out.append(field);
  return std::string(out.view());
}

CurrentAssignment CurrentAssignment::decode(Bytes value) {
  auto fields = open_consumer_value(value);
  CurrentAssignment current;
  current.epoch = fields.get<int32_t>();
  current.previous_epoch = fields.get<int32_t>();
  const auto state = fields.get<int8_t>();
  if (state < 0 || state > static_cast<int8_t>(MemberState::unreleased))
    fail(ErrorCode::unsupported, "a member has the state {}, which klog does not know", int{state});
  current.state = static_cast<MemberState>(state);
  current.assigned = read_assigned(fields);
  current.revoking = read_assigned(fields);
  return current;
}

std::string CurrentAssignment::encode() const {
  auto out = ConsumerValueWriter::versioned();
  out.put<int32_t>(epoch);
  out.put<int32_t>(previous_epoch);
  out.put<int8_t>(static_cast<int8_t>(state));
  out.partitions(assigned);
  out.partitions(revoking);
  return out.without_tagged_fields();
}

int32_t decode_group_epoch(Bytes value) { return open_consumer_value(value).get<int32_t>(); }

std::string encode_group_epoch(int32_t epoch) {
  auto out = ConsumerValueWriter::versioned();
  out.put<int32_t>(epoch);
  return out.without_tagged_fields();
}

AssignedPartitions decode_member_target(Bytes value) {
  auto fields = open_consumer_value(value);
  return read_assigned(fields);
}

std::string encode_member_target(const AssignedPartitions& target) {
  auto out = ConsumerValueWriter::versioned();
  out.partitions(target);
  return out.without_tagged_fields();
}

std::set<std::string> decode_pattern_topics(Bytes value) {
  auto fields = open_consumer_value(value);
  return read_topic_names(fields);
}

std::string encode_pattern_topics(const std::set<std::string>& topics, Timestamp matched_at) {
  auto out = ConsumerValueWriter::versioned();
  out.strings(topics);
  out.put<int64_t>(0);  // The version of Kafka's metadata. A broker that finds an old one matches anew.
  out.put<int64_t>(epoch_ms(matched_at));
  return out.without_tagged_fields();
}

}  // namespace klog
