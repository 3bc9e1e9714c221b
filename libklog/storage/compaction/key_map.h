#pragma once

#include <cstdint>
#include <vector>

#include "libklog/base/byte_buffer.h"

namespace klog {

/// Maps keys to numbers within a budget of memory. It holds the keys themselves, so equal hashes cost time
/// and nothing else.
class KeyMap {
 public:
  explicit KeyMap(int64_t budget_bytes) : budget_bytes_(budget_bytes), slots_(min_slots) {}

  /// Returns false, and changes nothing, if a new key does not fit. The first always does, as does any with
  /// `overdraw`.
  bool put(Bytes key, uint32_t hash, int64_t number, bool overdraw = false);
  bool contains(Bytes key, uint32_t hash) const { return slots_[find(key, hash)].entry != nullptr; }

  // A look-up misses the cache twice. Call the first for many keys, then the second, and the misses overlap.
  void prefetch_slot(uint32_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }
  void prefetch_entry(uint32_t hash) const { __builtin_prefetch(slots_[hash & (slots_.size() - 1)].entry); }

  /// Empties the map, and returns its numbers in rising order.
  std::vector<int64_t> take_numbers();

  /// How near it is to refusing a key, from 0 to about 1.
  double fullness() const;

 private:
  static constexpr size_t min_slots = 64;

  struct Slot {
    uint32_t hash = 0;
    uint32_t key_bytes = 0;
    char* entry = nullptr;  ///< The number, then the key.
  };

  size_t find(Bytes key, uint32_t hash) const;
  bool fits(size_t slots, size_t more_entry_bytes) const;
  void grow();
  char* allocate(size_t bytes);

  int64_t budget_bytes_;
  std::vector<Slot> slots_;  ///< A power of two of them, probed linearly.
  size_t count_ = 0;
  std::vector<ByteBuffer> chunks_;
  size_t entry_bytes_ = 0;  ///< With what is wasted at the ends of chunks.
};

}  // namespace klog
