#include "libklog/format/transaction_state.h"

#include <map>
#include <vector>

#include "libklog/format/offsets_topic.h"
#include "libklog/format/record_fields.h"

namespace klog {
namespace {

constexpr int16_t transaction_key_version = 0;
constexpr int16_t flexible_state_version = 1;

enum StateTag : uint8_t { previous_id_tag, next_id_tag, client_version_tag, next_epoch_tag };

/// The tagged fields of a state that differ from their defaults, with their count. Empty if there are none.
ByteBuffer tagged_fields_of(const TransactionState& state) {
  ByteBuffer fields;
  uint8_t count = 0;
  const auto add = [&]<typename Integer>(StateTag tag, Integer value, Integer usual) {
    if (value == usual) return;
    ++count;
    fields.put<uint8_t>(tag);
    fields.put<uint8_t>(sizeof value);
    fields.put<Integer>(value);
  };
  const TransactionState usual;
  add(previous_id_tag, state.previous_producer_id, usual.previous_producer_id);
  add(next_id_tag, state.next_producer_id, usual.next_producer_id);
  add(client_version_tag, state.client_version, usual.client_version);
  add(next_epoch_tag, state.next_epoch, usual.next_epoch);
  ByteBuffer out;
  if (count == 0) return out;
  out.put<uint8_t>(count);
  out.append(fields.view());
  return out;
}

void put_transaction_partitions(const TransactionState& state, bool is_flexible, ByteBuffer& out) {
  if (state.status == TransactionStatus::empty)
    return is_flexible ? out.put<uint8_t>(0) : out.put<int32_t>(-1);
  const auto put_length = [&](size_t length) {
    is_flexible ? out.put_unsigned_varint(length + 1) : record_fields::put_count(length, out);
  };
  std::map<std::string_view, std::vector<int32_t>> topics;
  for (const TopicPartition& id : state.partitions) topics[id.topic].push_back(id.partition);
  put_length(topics.size());
  for (const auto& [topic, numbers] : topics) {
    if (is_flexible) {
      put_length(topic.size());
      out.append(topic);
    } else {
      record_fields::put_string(topic, out);
    }
    put_length(numbers.size());
    for (const int32_t number : numbers) out.put<int32_t>(number);
    if (is_flexible) out.put<uint8_t>(0);  // No tagged fields.
  }
}

}  // namespace

int32_t transaction_partition_of(std::string_view transactional_id, int32_t partitions) {
  return offsets_partition_of(transactional_id, partitions);  // Kafka hashes both kinds of name alike.
}

std::string encode_transaction_key(std::string_view transactional_id) {
  ByteBuffer out;
  out.put<int16_t>(transaction_key_version);
  record_fields::put_string(transactional_id, out);
  return std::string(out.view());
}

std::optional<std::string> decode_transaction_key(Bytes key) {
  record_fields::FieldReader fields(key);
  const auto version = fields.get<int16_t>();
  if (version < 0) fail(ErrorCode::damaged, "the key's version is {}", version);
  return version == transaction_key_version ? std::optional(fields.string()) : std::nullopt;
}

std::string_view name_of(TransactionStatus status) {
  switch (status) {
    case TransactionStatus::empty: return "Empty";
    case TransactionStatus::ongoing: return "Ongoing";
    case TransactionStatus::prepare_commit: return "PrepareCommit";
    case TransactionStatus::prepare_abort: return "PrepareAbort";
    case TransactionStatus::complete_commit: return "CompleteCommit";
    case TransactionStatus::complete_abort: return "CompleteAbort";
  }
  return "Unknown";
}

TransactionState TransactionState::decode(Bytes value) {
  record_fields::FieldReader fields(value);
  fields.value_version(flexible_state_version);
  TransactionState state;
  state.producer_id = fields.get<int64_t>();
  state.epoch = fields.get<int16_t>();
  state.timeout_ms = fields.get<int32_t>();
  const auto status = fields.get<uint8_t>();
  if (status > static_cast<uint8_t>(TransactionStatus::complete_abort))
    fail(ErrorCode::damaged, "the transaction's state is {}", status);
  state.status = static_cast<TransactionStatus>(status);
  for (int64_t topics = fields.count(); topics > 0; --topics) {
    const std::string topic = fields.string();
    for (int64_t left = fields.count(); left > 0; --left)
      state.partitions.insert({topic, fields.get<int32_t>()});
    fields.skip_tagged_fields();
  }
  if (state.status == TransactionStatus::empty) state.partitions.clear();
  state.update_time = fields.time();
  state.start_time = fields.time();
  fields.for_each_tagged_field([&](uint64_t tag, ByteReader field) {
    if (tag == previous_id_tag) state.previous_producer_id = field.get<int64_t>();
    if (tag == next_id_tag) state.next_producer_id = field.get<int64_t>();
    if (tag == client_version_tag) state.client_version = field.get<int16_t>();
    if (tag == next_epoch_tag) state.next_epoch = field.get<int16_t>();
  });
  return state;
}

std::string TransactionState::encode() const {
  const ByteBuffer tagged = tagged_fields_of(*this);
  const bool is_flexible = !tagged.empty();
  ByteBuffer out;
  out.put<int16_t>(is_flexible ? flexible_state_version : int16_t{0});
  out.put<int64_t>(producer_id);
  out.put<int16_t>(epoch);
  out.put<int32_t>(timeout_ms);
  out.put<int8_t>(static_cast<int8_t>(status));
  put_transaction_partitions(*this, is_flexible, out);
  out.put<int64_t>(epoch_ms(update_time));
  out.put<int64_t>(epoch_ms(start_time));
  out.append(tagged.view());
  return std::string(out.view());
}

}  // namespace klog
