#include "libklog/coordinator/transactions/transaction_table.h"

#include "libklog/base/text.h"

namespace klog {
namespace {

/// klog-append --atomic makes up an id for each run, and needs it only to repeat its commit.
constexpr Duration unique_id_expiration = std::chrono::hours(1);

int64_t bytes_of_id(const TransactionTable::States::value_type& entry) {
  constexpr size_t node_bytes = 48;
  constexpr size_t schedule_bytes = node_bytes + sizeof(TransactionTable::Schedule::value_type);
  size_t bytes = node_bytes + sizeof entry + entry.first.size() + schedule_bytes;
  for (const TopicPartition& id : entry.second.partitions) bytes += node_bytes + sizeof id + id.topic.size();
  return static_cast<int64_t>(bytes);
}

}  // namespace

void add_transaction_record(BatchBuilder& batch, const std::string& id, const StoredTransaction& state) {
  HeaderList headers;
  headers.add({retry_epoch_header, std::to_string(state.retry_epoch)});
  batch.add({.timestamp = state.update_time,
             .key = encode_transaction_key(id),
             .value = state.encode(),
             .headers = headers.view()});
}

void TransactionTable::add(const FetchedBatch& fetched) {
  if (fetched.batch.is_control()) return;
  decoder_.open(fetched.batch);
  for (Record record; decoder_.next(record);) {
    if (record.offset < fetched.from || !record.key) continue;
    if (const auto id = decode_transaction_key(*record.key)) add(*id, record);
  }
}

void TransactionTable::add(const std::string& id, const Record& record) {
  remove(id);
  if (!record.value) return;
  StoredTransaction state{TransactionState::decode(*record.value)};
  bool is_managed = manages_all_ || is_server_producer(state.producer_id);
  record.headers.for_each([&](const Header& header) {
    if (header.key != retry_epoch_header) return;
    state.retry_epoch = parse_integer<int16_t>(header.value.value_or("")).value_or(-1);
    is_managed = true;
  });
  const auto& entry = *states_.emplace(id, std::move(state)).first;
  bytes_ += bytes_of_id(entry);
  if (!is_managed) return;
  if (entry.second.is_prepared()) {
    prepared_.insert(entry.first);
  } else if (entry.second.is_open()) {
    ongoing_.emplace(entry.second.times_out_at(), entry.first);
  } else {
    idle_.emplace(expiry_of(entry), entry.first);
  }
}

void TransactionTable::remove(const std::string& id) {
  const auto found = states_.find(id);
  if (found == states_.end()) return;
  bytes_ -= bytes_of_id(*found);
  prepared_.erase(id);
  ongoing_.erase({found->second.times_out_at(), id});
  idle_.erase({expiry_of(*found), id});
  states_.erase(found);
}

void TransactionTable::clear() {
  ongoing_.clear();
  prepared_.clear();
  idle_.clear();
  states_.clear();
  bytes_ = 0;
}

const StoredTransaction* TransactionTable::find(std::string_view id) const {
  const auto found = states_.find(id);
  return found == states_.end() ? nullptr : &found->second;
}

Timestamp TransactionTable::expiry_of(const States::value_type& entry) const {
  const auto& [id, state] = entry;
  const bool is_spent = id.starts_with(unique_id_prefix) && state.status != TransactionStatus::empty;
  const Duration lifetime =
      std::min(limits_.id_expiration, is_spent ? unique_id_expiration : Duration::max());
  const Timestamp updated = std::max(state.update_time, from_epoch_ms(0));
  return updated + std::min(lifetime, Timestamp::max() - updated);
}

}  // namespace klog
