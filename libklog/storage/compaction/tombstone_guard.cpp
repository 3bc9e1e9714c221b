#include "libklog/storage/compaction/tombstone_guard.h"

#include <algorithm>

#include "libklog/format/record_decoder.h"
#include "libklog/storage/partition/partition_reader.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {
namespace {

/// A run goes on for a while after the guard has scanned the topic, and more tombstones expire meanwhile.
constexpr Duration longest_run = std::chrono::hours(1);

size_t hash_of_key(const Record& record) { return std::hash<Bytes>()(record.key.value()); }

template <typename WantsBatch, typename Take>
void read_records_of(const PartitionDirectory& partition, WantsBatch wants, Take take) {
  PartitionReader reader(partition);
  RecordDecoder decoder;
  while (const auto fetched = reader.next()) {
    if (!wants(fetched->batch) || fetched->batch.is_control()) continue;
    decoder.open(fetched->batch);
    for (Record record; decoder.next(record);) {
      if (record.offset >= fetched->from) take(record);
    }
  }
}

}  // namespace

TombstoneGuard::TombstoneGuard(LogDirectory directory, std::string topic, ReadElsewhere read_elsewhere,
                               Notify notify, std::function<void()> proceed)
    : directory_(std::move(directory)),
      topic_(std::move(topic)),
      read_elsewhere_(std::move(read_elsewhere)),
      notify_(std::move(notify)),
      proceed_(std::move(proceed)) {}

bool TombstoneGuard::is_needed(int32_t partition, const Record& tombstone) {
  if (!std::exchange(has_scanned_, true)) scan_topic();
  if (are_keys_in_one_place_) return false;
  bool is_known = false;
  for (const Tombstone& one :
       std::ranges::equal_range(tombstones_, hash_of_key(tombstone), {}, &Tombstone::key_hash)) {
    if (one.partition != partition) continue;
    if (one.is_needed) return true;
    is_known = is_known || one.timestamp == tombstone.timestamp;
  }
  return !is_known;
}

void TombstoneGuard::scan_topic() {
  try {
    const std::vector<int32_t> partitions = directory_.topic(topic_).partitions;
    are_keys_in_one_place_ = partitions.size() == 1 || is_coordinator_topic(topic_);
    if (are_keys_in_one_place_) return;
    for (const int32_t number : partitions) collect_tombstones(number);
    std::ranges::sort(tombstones_, {}, &Tombstone::key_hash);
    for (const int32_t number : partitions) find_older_values(number);
  } catch (const Error& error) {
    tombstones_.clear();
    notify_(fmt::format("the expired tombstones of {} stay, as another partition may hold their keys: {}",
                        directory_.entry(topic_), error.what()));
  }
}

bool TombstoneGuard::is_elsewhere(const PartitionDirectory& partition) const {
  return directory_.is_cluster_node() && !partition.fs().exists(partition.directory());
}

void TombstoneGuard::collect_tombstones(int32_t number) {
  const PartitionDirectory partition = directory_.partition({topic_, number});
  if (is_elsewhere(partition)) return;
  const Timestamp soon = wall_clock() + longest_run;
  const auto expires_soon = [&](const Batch& batch) {
    proceed_();
    return batch.delete_horizon() && *batch.delete_horizon() <= soon;
  };
  read_records_of(partition, expires_soon, [&](const Record& record) {
    if (record.key && !record.value && tombstones_.size() < max_tombstones)
      tombstones_.push_back({hash_of_key(record), number, false, record.timestamp});
  });
}

void TombstoneGuard::find_older_values(int32_t number) {
  if (std::ranges::all_of(tombstones_, [&](const Tombstone& one) { return one.partition == number; })) return;
  const auto take = [&](const Record& record) {
    proceed_();
    if (!record.key || !record.value) return;
    for (Tombstone& one :
         std::ranges::equal_range(tombstones_, hash_of_key(record), {}, &Tombstone::key_hash))
      one.is_needed = one.is_needed || (one.partition != number && record.timestamp <= one.timestamp);
  };
  const PartitionDirectory partition = directory_.partition({topic_, number});
  if (is_elsewhere(partition)) return read_elsewhere_(partition.id(), take);
  read_records_of(partition, [](const Batch&) { return true; }, take);
}

}  // namespace klog
