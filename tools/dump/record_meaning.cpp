#include "tools/dump/record_meaning.h"

#include <array>

#include "libklog/base/escape.h"
#include "libklog/format/consumer_group_records.h"
#include "libklog/format/control_record.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/format/transaction_state.h"
#include "tools/shared/output/json_writer.h"

namespace klog {
namespace {

/// By ControlType.
constexpr auto control_names =
    std::to_array<std::string_view>({"abort", "commit", "leader_change", "snapshot_header", "snapshot_footer",
                                     "kraft_version", "kraft_voters"});

/// Clients that are no consumers, such as Connect's workers, have formats of their own.
Cell assignment_of(const GroupMetadata& group, const GroupMember& member) {
  std::vector<TopicPartition> partitions;
  if (group.protocol_type != "consumer" || !unless_error(ErrorCode::damaged, [&] {
        partitions = decode_consumer_assignment(member.assignment);
      })) {
    return {};
  }
  return cell_of(partitions);
}

RecordMeaning meaning_of(const OffsetCommitKey& key, const NullableBytes& value) {
  Fields fields{{"group", key.group}, {"topic", key.partition.topic}, {"partition", key.partition.partition}};
  if (!value) return {"offset_deleted", std::move(fields)};
  const OffsetCommit commit = OffsetCommit::decode(*value);
  fields.insert(fields.end(), {{"offset", commit.offset},
                               {"leader_epoch", commit.leader_epoch},
                               {"metadata", commit.metadata},
                               {"commit_time", commit.commit_time},
                               {"expiry_time", commit.expiry_time}});
  return {"offset_commit", std::move(fields)};
}

RecordMeaning meaning_of(const GroupMetadataKey& key, const NullableBytes& value) {
  if (!value) return {"group_deleted", {{"group", key.group}}};
  const GroupMetadata group = GroupMetadata::decode(*value);
  std::vector<Fields> members;
  for (const GroupMember& member : group.members) {
    members.push_back({{"id", member.id},
                       {"instance_id", member.instance_id},
                       {"client_id", member.client_id},
                       {"client_host", member.client_host},
                       {"rebalance_timeout_ms", member.rebalance_timeout_ms},
                       {"session_timeout_ms", member.session_timeout_ms},
                       {"assignment", assignment_of(group, member)}});
  }
  return {"group_metadata",
          {{"group", key.group},
           {"protocol_type", group.protocol_type},
           {"generation", group.generation},
           {"protocol", group.protocol},
           {"leader", group.leader},
           {"state_time", group.state_time}},
          std::move(members)};
}

Cell cell_of_names(const std::set<std::string>& names) {
  ByteBuffer out;
  JsonWriter json(out);
  json.begin_array();
  for (const std::string& name : names) json.string(name);
  json.end_array();
  return Cell::of(printable(fmt::format("[{}]", fmt::join(names, ","))), std::string(out.view()));
}

/// The records have only the topics' ids, so those stand for the names.
Cell cell_of_assigned(const AssignedPartitions& assigned) {
  std::vector<TopicPartition> partitions;
  for (const PartitionById& id : assigned) partitions.push_back({topic_id_text(id.topic), id.partition});
  return cell_of(partitions);
}

/// The type, and the fields that follow the key's.
RecordMeaning meaning_of_value(ConsumerGroupKey::Type type, Bytes value) {
  using enum ConsumerGroupKey::Type;
  constexpr auto states = std::to_array<std::string_view>({"stable", "unrevoked", "unreleased"});
  switch (type) {
    case group_epoch: return {"consumer_group", {{"epoch", decode_group_epoch(value)}}};
    case target_epoch: return {"consumer_target_epoch", {{"epoch", decode_group_epoch(value)}}};
    case member_target:
      return {"consumer_target", {{"target", cell_of_assigned(decode_member_target(value))}}};
    case pattern: return {"consumer_pattern", {{"topics", cell_of_names(decode_pattern_topics(value))}}};
    case member: {
      const MemberProfile profile = MemberProfile::decode(value);
      return {"consumer_member",
              {{"instance_id", profile.instance_id},
               {"rack", profile.rack},
               {"client_id", profile.client_id},
               {"client_host", profile.client_host},
               {"topics", cell_of_names(profile.topics)},
               {"pattern", profile.pattern},
               {"rebalance_timeout_ms", profile.rebalance_timeout_ms},
               {"assignor", profile.assignor},
               {"classic", profile.classic.has_value()}}};
    }
    case member_assignment: {
      const CurrentAssignment current = CurrentAssignment::decode(value);
      return {"consumer_assignment",
              {{"epoch", current.epoch},
               {"previous_epoch", current.previous_epoch},
               {"state", states.at(static_cast<size_t>(current.state))},
               {"assignment", cell_of_assigned(current.assigned)},
               {"revoking", cell_of_assigned(current.revoking)}}};
    }
    case topic_metadata: break;
  }
  return {"consumer_topic_metadata"};
}

RecordMeaning meaning_of(const ConsumerGroupKey& key, const NullableBytes& value) {
  RecordMeaning meaning{"consumer_record_deleted", {{"key_version", static_cast<int16_t>(key.type)}}};
  if (value) meaning = meaning_of_value(key.type, *value);
  Fields of_key{{"group", key.group}};
  const bool is_pattern = key.type == ConsumerGroupKey::Type::pattern;
  if (key.has_name()) of_key.emplace_back(is_pattern ? "pattern" : "member", key.name);
  meaning.fields.insert(meaning.fields.begin(), of_key.begin(), of_key.end());
  return meaning;
}

RecordMeaning meaning_of(const OtherGroupKey& /*key*/, const NullableBytes& /*value*/) { return {}; }

}  // namespace

Cell cell_of(const std::vector<TopicPartition>& partitions) {
  ByteBuffer out;
  JsonWriter json(out);
  json.begin_array();
  for (const TopicPartition& id : partitions) {
    json.begin_object().name("topic").string(id.topic).name("partition").number(id.partition).end_object();
  }
  json.end_array();
  return Cell::of(printable(fmt::format("[{}]", fmt::join(partitions, ","))), std::string(out.view()));
}

RecordMeaning meaning_of_control_record(const Record& record) {
  const ControlType type = control_type(record);
  const auto number = static_cast<uint16_t>(type);
  if (number >= control_names.size()) return {};
  RecordMeaning meaning{control_names[number]};
  if (type == ControlType::abort || type == ControlType::commit) {
    ByteReader value(record.value.value_or(""));
    value.get<int16_t>();  // The version: newer ones only add fields.
    meaning.fields = {{"coordinator_epoch", value.get<int32_t>()}};
  }
  return meaning;
}

RecordMeaning meaning_of_offsets_record(const Record& record) {
  RecordMeaning meaning;
  unless_error(ErrorCode::unsupported, [&] {
    meaning = std::visit([&](const auto& key) { return meaning_of(key, record.value); },
                         decode_offsets_topic_key(record.key.value_or("")));
  });
  return meaning;
}

RecordMeaning meaning_of_transaction_record(const Record& record) {
  const auto id = decode_transaction_key(record.key.value_or(""));
  if (!id) return {};
  if (!record.value) return {"transaction_deleted", {{"transactional_id", *id}}};
  TransactionState state;
  if (!unless_error(ErrorCode::unsupported, [&] { state = TransactionState::decode(*record.value); }))
    return {};
  return {
      "transaction",
      {{"transactional_id", *id},
       {"state", name_of(state.status)},
       {"producer_id", state.producer_id},
       {"producer_epoch", state.epoch},
       {"timeout_ms", state.timeout_ms},
       {"partitions", cell_of(std::vector<TopicPartition>(state.partitions.begin(), state.partitions.end()))},
       {"start_time", state.start_time},
       {"update_time", state.update_time},
       {"transaction_version", state.client_version},
       {"previous_producer_id", state.previous_producer_id},
       {"next_producer_id", state.next_producer_id}}};
}

}  // namespace klog
