#include "libklog/client/output/position_table.h"

#include "libklog/format/control_record.h"

namespace klog {

void PositionTable::replay(const Batch& batch) {
  decoder_.open(batch);
  for (Record record; decoder_.next(record);) {
    if (batch.is_control()) {
      end_transaction(batch.producer().id, control_type(record) == ControlType::commit);
      continue;
    }
    const std::string key(record.key.value_or(""));
    if (!key.starts_with(prefix_)) continue;
    std::optional<std::string> value(record.value);
    if (batch.is_transactional()) {
      pending_.insert_or_assign(key, Pending{batch.producer().id, std::move(value)});
    } else {
      put(key, std::move(value));
    }
  }
}

void PositionTable::put(const std::string& key, std::optional<std::string> value) {
  if (value) {
    committed_[key] = std::move(*value);
  } else {
    committed_.erase(key);
  }
}

void PositionTable::end_transaction(int64_t producer_id, bool commits) {
  std::erase_if(pending_, [&](const auto& entry) {
    if (entry.second.producer_id != producer_id) return false;
    if (commits) put(entry.first, entry.second.value);
    return true;
  });
}

std::optional<std::string> PositionTable::find(const std::string& key) const {
  const auto found = committed_.find(key);
  if (found == committed_.end()) return std::nullopt;
  return found->second;
}

std::optional<std::string> PositionTable::find_latest(const std::string& key) const {
  const auto found = pending_.find(key);
  return found == pending_.end() ? find(key) : found->second.value;
}

std::set<std::string> PositionTable::keys_from(const std::string& prefix) const {
  std::set<std::string> keys;
  const auto add_from = [&](const auto& values) {
    for (auto next = values.lower_bound(prefix); next != values.end() && next->first.starts_with(prefix);
         ++next)
      keys.insert(next->first);
  };
  add_from(committed_);
  add_from(pending_);
  return keys;
}

}  // namespace klog
