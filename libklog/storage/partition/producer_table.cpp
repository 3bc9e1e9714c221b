#include "libklog/storage/partition/producer_table.h"

#include <algorithm>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/format/envelope.h"
#include "libklog/format/local_producer.h"

namespace klog {
namespace {

constexpr Envelope envelope{"KLGD", 1};

int32_t offset_delta_of(const Batch& batch) {
  return static_cast<int32_t>(batch.last_offset() - batch.base_offset());
}

}  // namespace

ProducerTable::Judgement ProducerTable::judge(const Batch& batch, Timestamp now) const {
  const ProducerFields sent = batch.producer();
  const auto found = producers_.find(sent.id);
  if (found == producers_.end() || now - found->second.last_seen > idle_life) return {};
  const Producer& known = found->second;
  if (sent.epoch < known.epoch) return {Verdict::old_epoch};
  if (sent.epoch > known.epoch) return {sent.base_sequence == 0 ? Verdict::fresh : Verdict::out_of_order};
  for (const StoredBatch& stored : known.batches) {
    if (stored.base_sequence == sent.base_sequence && stored.offset_delta == offset_delta_of(batch)) {
      return {Verdict::duplicate, stored.base_offset};
    }
  }
  const int64_t next =
      (int64_t{known.batches.back().base_sequence} + known.batches.back().offset_delta + 1) & INT32_MAX;
  return {sent.base_sequence == next ? Verdict::fresh : Verdict::out_of_order};
}

bool ProducerTable::knows(int64_t producer_id, Timestamp now) const {
  const auto found = producers_.find(producer_id);
  return found != producers_.end() && now - found->second.last_seen <= idle_life;
}

void ProducerTable::add(const Batch& batch, Timestamp now) {
  const ProducerFields sent = batch.producer();
  // A writer on a path sends nothing twice. Each has a new id, so they would push the real producers out.
  if (!is_sequenced(batch) || (batch.is_transactional() && is_local_producer(sent.id))) return;
  if (producers_.size() >= max_producers && !producers_.contains(sent.id)) forget_the_idle();
  Producer& producer = producers_[sent.id];
  if (producer.epoch != sent.epoch) producer.batches.clear();
  if (producer.batches.size() == batches_remembered) producer.batches.erase(producer.batches.begin());
  producer.batches.push_back({sent.base_sequence, offset_delta_of(batch), batch.base_offset()});
  producer.epoch = sent.epoch;
  producer.last_seen = now;
}

void ProducerTable::truncate(Offset end) {
  for (auto& [id, producer] : producers_) {
    const int32_t oldest = producer.batches.front().base_sequence;
    std::erase_if(producer.batches, [&](const StoredBatch& batch) { return batch.base_offset >= end; });
    // The sequence still has to go on from there. A batch without records says so, and none is its duplicate.
    if (producer.batches.empty() && oldest > 0) producer.batches.push_back({oldest, -1, end - 1});
  }
  std::erase_if(producers_, [](const auto& entry) { return entry.second.batches.empty(); });
}

/// The tenth that has been silent for longest.
void ProducerTable::forget_the_idle() {
  std::vector<Offset> lasts;
  for (const auto& [id, producer] : producers_) lasts.push_back(producer.batches.back().base_offset);
  const auto cut = lasts.begin() + std::ssize(lasts) / 10;
  std::ranges::nth_element(lasts, cut);
  std::erase_if(producers_,
                [&](const auto& entry) { return entry.second.batches.back().base_offset <= *cut; });
}

std::vector<ProducerTable::Row> ProducerTable::rows() const {
  std::vector<Row> all;
  for (const auto& [id, producer] : producers_) {
    for (const StoredBatch& batch : producer.batches) {
      all.push_back({{id, producer.epoch, batch.base_sequence},
                     producer.last_seen,
                     {batch.base_offset, batch.base_offset + batch.offset_delta + 1}});
    }
  }
  return all;
}

std::string ProducerTable::Snapshot::encode() const {
  ByteBuffer out;
  out.put<int64_t>(generation);
  out.put<int64_t>(end.value);
  for (const Row& row : table.rows()) {
    out.put<int64_t>(row.producer.id);
    out.put<int16_t>(row.producer.epoch);
    out.put<int64_t>(epoch_ms(row.last_seen));
    out.put<int32_t>(row.producer.base_sequence);
    out.put<int32_t>(static_cast<int32_t>(row.offsets.size() - 1));
    out.put<int64_t>(row.offsets.start.value);
  }
  return envelope.wrap(out.view());
}

std::optional<ProducerTable::Snapshot> ProducerTable::Snapshot::decode(Bytes file) {
  const auto payload = envelope.unwrap(file);
  if (!payload) return std::nullopt;
  ByteReader reader(*payload);
  Snapshot snapshot{reader.get<int64_t>(), Offset(reader.get<int64_t>()), {}};
  while (!reader.empty()) {
    Producer& producer = snapshot.table.producers_[reader.get<int64_t>()];
    producer.epoch = reader.get<int16_t>();
    producer.last_seen = from_epoch_ms(reader.get<int64_t>());
    producer.batches.push_back({reader.get<int32_t>(), reader.get<int32_t>(), Offset(reader.get<int64_t>())});
  }
  return snapshot;
}

}  // namespace klog
