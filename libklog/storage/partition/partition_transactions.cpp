#include "libklog/storage/partition/partition_transactions.h"

#include <algorithm>

#include "libklog/format/local_producer.h"
#include "libklog/storage/partition/producer_table.h"

namespace klog {

PartitionTransactions::PartitionTransactions(const ProducerSnapshot& snapshot) {
  for (const ProducerSnapshotEntry& producer : snapshot) {
    if (producers_.emplace(producer.producer_id, producer).second && producer.open_transaction)
      open_.emplace(*producer.open_transaction, producer.producer_id);
  }
}

std::optional<EndedTransaction> PartitionTransactions::add(const Batch& batch) {
  const ProducerFields sent = batch.producer();
  if (sent.id < 0 || (batch.is_control() && !batch.is_transactional())) return std::nullopt;
  if (producers_.size() - open_.size() >= ProducerTable::max_producers && !producers_.contains(sent.id))
    forget_the_idle();
  ProducerSnapshotEntry& producer = producers_[sent.id];
  producer.producer_id = sent.id;
  producer.timestamp = batch.max_timestamp();
  if (batch.is_control()) {
    const std::optional<EndedTransaction> ended = add_marker(batch, producer);
    // Each writer on a path has an id of its own, and nobody asks for its epoch or sequence number.
    if (is_local_producer(sent.id)) producers_.erase(sent.id);
    return ended;
  }

  producer.epoch = sent.epoch;
  producer.last_offset = batch.last_offset();
  producer.offset_delta = static_cast<int32_t>(batch.last_offset() - batch.base_offset());
  producer.last_sequence =
      sent.base_sequence < 0
          ? -1
          : static_cast<int32_t>((int64_t{sent.base_sequence} + producer.offset_delta) & INT32_MAX);
  if (batch.is_transactional() && !producer.open_transaction) {
    producer.open_transaction = batch.base_offset();
    open_.emplace(batch.base_offset(), sent.id);
  }
  return std::nullopt;
}

std::optional<EndedTransaction> PartitionTransactions::add_marker(const Batch& batch,
                                                                  ProducerSnapshotEntry& producer) {
  if (const int16_t epoch = batch.producer().epoch; epoch > producer.epoch) {
    producer.epoch = epoch;
    producer.last_sequence = -1;
    producer.last_offset = Offset(-1);
    producer.offset_delta = 0;
  }
  std::optional<ControlType> outcome;
  best_effort("whoever reads the transaction's records reports the marker", [&] {
    const auto marker = decode_marker(batch);
    // Compaction empties a marker once its transaction's records are gone.
    outcome = marker ? marker->type : ControlType::commit;
    if (marker) producer.coordinator_epoch = std::max(producer.coordinator_epoch, marker->coordinator_epoch);
  });
  const std::optional<Offset> first = std::exchange(producer.open_transaction, std::nullopt);
  if (!first) return std::nullopt;
  open_.erase(std::find_if(open_.lower_bound(*first), open_.end(),
                           [&](const auto& open) { return open.second == producer.producer_id; }));
  return EndedTransaction{producer.producer_id, *first, batch.last_offset(), outcome};
}

void PartitionTransactions::forget_open() {
  for (const auto& [first, id] : open_) producers_.at(id).open_transaction.reset();
  open_.clear();
}

/// Forgets the tenth that has been silent for longest. The coordinator still fences those, since a
/// transaction's first batch needs its consent.
void PartitionTransactions::forget_the_idle() {
  std::vector<std::pair<Timestamp, int64_t>> idle;
  for (const auto& [id, producer] : producers_) {
    if (!producer.open_transaction) idle.emplace_back(producer.timestamp, id);
  }
  const auto cut = idle.begin() + std::ssize(idle) / 10;
  std::ranges::nth_element(idle, cut);
  std::for_each(idle.begin(), cut, [&](const auto& producer) { producers_.erase(producer.second); });
}

const ProducerSnapshotEntry* PartitionTransactions::find(int64_t producer_id) const {
  const auto found = producers_.find(producer_id);
  return found == producers_.end() ? nullptr : &found->second;
}

std::vector<OpenTransaction> PartitionTransactions::open() const {
  std::vector<OpenTransaction> all;
  all.reserve(open_.size());
  for (const auto& [first, id] : open_) all.push_back({id, producers_.at(id).epoch, first});
  return all;
}

std::optional<Offset> PartitionTransactions::first_open_offset() const {
  return open_.empty() ? std::nullopt : std::optional(open_.begin()->first);
}

ProducerSnapshot PartitionTransactions::snapshot(Timestamp now) const {
  ProducerSnapshot all;
  for (const auto& [id, producer] : producers_) {
    if (producer.open_transaction || producer.timestamp >= now - ProducerTable::idle_life)
      all.push_back(producer);
  }
  std::ranges::sort(all, {}, &ProducerSnapshotEntry::producer_id);
  return all;
}

}  // namespace klog
