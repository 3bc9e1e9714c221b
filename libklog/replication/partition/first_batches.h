#pragma once

#include <algorithm>
#include <mutex>
#include <set>

#include "libklog/storage/partition/idempotent_writer.h"

namespace klog {

/// Keeps an idempotent producer's first batch first. A log takes any sequence number from a producer that it
/// does not know. So if the first batch is refused or times out, the second, which is on its way already,
/// would be stored ahead of the first one's retry. Any thread may call it.
class FirstBatches {
 public:
  /// Call it for each batch, before anything can refuse the batch.
  void note_arrival(const ProducerFields& producer) {
    if (producer.id < 0 || producer.base_sequence != 0) return;
    const std::lock_guard guard(mutex_);
    if (missing_.size() >= max_missing) missing_.clear();  // Producers that gave up must not fill the memory.
    missing_.insert(producer.id);
  }

  /// Whether the batch would overtake its producer's first. It may take the write lock.
  bool would_overtake(const ProducerFields& producer, IdempotentWriter& writer) {
    if (producer.id < 0 || producer.base_sequence <= 0 || !is_missing(producer.id)) return false;
    // The batch that is missing may have been a repetition of one that is stored.
    const auto guard = writer.producers().lock_for_write(writer.log(), wall_clock());
    guard.check_fence();
    return std::ranges::none_of(writer.producers().table().rows(),
                                [&](const auto& row) { return row.producer.id == producer.id; });
  }

  /// From now on, the log's own table of producers keeps this producer's order.
  void note_stored(const ProducerFields& producer) {
    if (producer.id < 0) return;
    const std::lock_guard guard(mutex_);
    missing_.erase(producer.id);
  }

 private:
  static constexpr size_t max_missing = 10'000;

  bool is_missing(int64_t producer) {
    const std::lock_guard guard(mutex_);
    return missing_.contains(producer);
  }

  std::mutex mutex_;
  std::set<int64_t> missing_;  ///< The producers whose first batch has arrived, and is not stored.
};

}  // namespace klog
