#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

// How a transaction that a writer on a path coordinates is told from a server's. Such a writer holds one of
// the log directory's numbered slots. Its transactional id is the slot's, and its producer id names the slot.

namespace klog {

using WriterSlot = int32_t;

constexpr WriterSlot max_writer_slots = 1 << 12;

/// These ids lie above those that Kafka and klog-serve give out, and below those of klog-append --source.
constexpr bool is_local_producer(int64_t producer_id) { return producer_id >> 61 == 1; }

constexpr int64_t local_producer_id(WriterSlot slot, uint64_t random) {
  return (int64_t{1} << 61) | (int64_t{slot} << 49) | static_cast<int64_t>(random >> 15);
}

constexpr WriterSlot slot_of_producer(int64_t producer_id) {
  return static_cast<WriterSlot>(producer_id >> 49) % max_writer_slots;
}

/// A server's coordinator gives no client an id that begins like this, and leaves the transactions of such
/// ids to their locks.
constexpr std::string_view local_transactional_id_prefix = "klog.local.";

inline bool is_local_transactional_id(std::string_view id) {
  return id.starts_with(local_transactional_id_prefix);
}

inline std::string transactional_id_of_slot(WriterSlot slot) {
  return fmt::format("{}{}", local_transactional_id_prefix, slot);
}

}  // namespace klog
