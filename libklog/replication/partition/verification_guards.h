#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "libklog/format/batch.h"

namespace klog {

/// Ties a batch to the transaction that its producer had in a partition when the batch arrived. The
/// producer's next marker voids the guard. So a batch that the coordinator has confirmed, and that a marker
/// has overtaken since, neither begins a transaction that nobody will end nor joins the next one.
class VerificationGuard {
 public:
  /// Whether the transaction has a batch in the partition. Until then, the coordinator must confirm each.
  bool is_open() const { return is_open_; }
  bool is_void() const { return is_void_; }

 private:
  friend class VerificationGuards;

  std::atomic<bool> is_open_ = false;
  std::atomic<bool> is_void_ = false;
};

/// The guards of one partition. Any thread may call it.
class VerificationGuards {
 public:
  std::shared_ptr<VerificationGuard> take(const ProducerFields& producer);
  /// A batch under `guard` has been stored.
  static void note_open(VerificationGuard& guard) { guard.is_open_ = true; }
  /// The producer's transactions have ended, up to that of `last_epoch`.
  void make_void(int64_t producer_id, int last_epoch);

 private:
  static constexpr size_t first_sweep_size = 64;

  std::mutex mutex_;
  std::map<std::pair<int64_t, int16_t>, std::shared_ptr<VerificationGuard>> guards_;  ///< By id and epoch.
  size_t sweep_size_ = first_sweep_size;
};

}  // namespace klog
