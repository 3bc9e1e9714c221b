#include "libklog/storage/compaction/key_map.h"

#include "libklog/base/units.h"

namespace klog {
namespace {

constexpr size_t chunk_bytes = 64 * kib;
constexpr size_t number_bytes = sizeof(int64_t);

constexpr size_t max_keys(size_t slots) { return slots / 4 * 3; }

}  // namespace

size_t KeyMap::find(Bytes key, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.entry == nullptr) return at;
    if (slot.hash == hash && Bytes(slot.entry + number_bytes, slot.key_bytes) == key) return at;
  }
}

bool KeyMap::put(Bytes key, uint32_t hash, int64_t number, bool overdraw) {
  size_t at = find(key, hash);
  if (slots_[at].entry == nullptr) {
    const size_t bytes = number_bytes + key.size();
    const bool must_grow = count_ == max_keys(slots_.size());
    if (count_ > 0 && !overdraw && !fits(slots_.size() * (must_grow ? 2 : 1), bytes)) return false;
    if (must_grow) {
      grow();
      at = find(key, hash);
    }
    slots_[at] = {hash, static_cast<uint32_t>(key.size()), allocate(bytes)};
    std::ranges::copy(key, slots_[at].entry + number_bytes);
    ++count_;
  }
  std::memcpy(slots_[at].entry, &number, number_bytes);
  return true;
}

/// Half as much again as the slots take is set aside: for the old ones while they grow, and at the end for
/// the list of numbers.
bool KeyMap::fits(size_t slots, size_t more_entry_bytes) const {
  return std::cmp_less_equal(slots * sizeof(Slot) * 3 / 2 + entry_bytes_ + more_entry_bytes, budget_bytes_);
}

double KeyMap::fullness() const {
  if (count_ == 0) return 0;
  const double bytes_per_key = static_cast<double>(entry_bytes_) / static_cast<double>(count_);
  double most_keys = 1;
  for (size_t slots = min_slots; fits(slots, 0) || slots <= slots_.size(); slots *= 2) {
    const double room = static_cast<double>(budget_bytes_) - 1.5 * static_cast<double>(slots * sizeof(Slot));
    most_keys = std::max(most_keys, std::min(static_cast<double>(max_keys(slots)), room / bytes_per_key));
    if (slots > UINT32_MAX) break;
  }
  return static_cast<double>(count_) / most_keys;
}

void KeyMap::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
  const size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.entry == nullptr) continue;
    size_t at = slot.hash & mask;
    while (slots_[at].entry != nullptr) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

char* KeyMap::allocate(size_t bytes) {
  const size_t left = chunks_.empty() ? 0 : chunks_.back().capacity() - chunks_.back().size();
  if (bytes >= left) {
    entry_bytes_ += left;
    chunks_.emplace_back().room(std::max(bytes, chunk_bytes));
  }
  char* entry = chunks_.back().room(bytes);
  chunks_.back().commit(bytes);
  entry_bytes_ += bytes;
  return entry;
}

std::vector<int64_t> KeyMap::take_numbers() {
  std::vector<int64_t> numbers;
  numbers.reserve(count_);
  for (const Slot& slot : slots_) {
    if (slot.entry != nullptr) std::memcpy(&numbers.emplace_back(), slot.entry, number_bytes);
  }
  *this = KeyMap(budget_bytes_);
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace klog
