#include "libklog/storage/partition/slot_state.h"

#include "libklog/format/record_decoder.h"
#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/partition/partition_reader.h"

namespace klog {
namespace {

struct LatestRecord {
  Offset offset;
  std::optional<std::string> value;
};

std::optional<LatestRecord> find_latest_from(Offset start, const PartitionDirectory& home, Bytes key) {
  std::optional<Damage> later_damage;
  PartitionReader reader(home, {.skipped = [&](const Damage& damage) { later_damage = damage; }});
  reader.seek(start);
  std::optional<LatestRecord> latest;
  RecordDecoder decoder;
  while (const auto fetched = reader.next()) {
    if (fetched->batch.is_control()) continue;
    decoder.open(fetched->batch);
    for (Record record; decoder.next(record);) {
      if (record.key != key) continue;
      latest = LatestRecord{record.offset, std::optional<std::string>(record.value)};
      later_damage.reset();
    }
  }
  if (later_damage) later_damage->raise();
  return latest;
}

}  // namespace

int32_t count_of_transaction_homes(const Topic& states) {
  const bool is_whole = states.partition_count() == std::ssize(states.partitions);
  return is_whole ? states.partition_count()
                  : std::max(states.partition_count(), transaction_state_partition_count);
}

PartitionDirectory home_of_transaction(const LogDirectory& directory, const Topic& states,
                                       std::string_view transactional_id) {
  return directory.partition(
      {states.name, transaction_partition_of(transactional_id, count_of_transaction_homes(states))});
}

/// The record is one of the last as a rule, so the search goes backwards in growing steps.
std::optional<SlotState> read_slot_state(const LogDirectory& directory, WriterSlot slot) {
  const auto states = directory.find_topic(transaction_state_topic);
  if (!states) return std::nullopt;
  const std::string id = transactional_id_of_slot(slot);
  const std::string key = encode_transaction_key(id);
  const PartitionDirectory home = home_of_transaction(directory, *states, id);
  const Offset end = find_log_end(home).offset;
  for (int64_t span = 16;; span = std::min(span, end.value / 16 + 1) * 16) {
    const auto latest = find_latest_from(std::max(end - span, Offset(0)), home, key);
    if (latest && latest->value)
      return SlotState{TransactionState::decode(*latest->value), home, latest->offset};
    if (latest || span >= end.value) return std::nullopt;
  }
}

}  // namespace klog
