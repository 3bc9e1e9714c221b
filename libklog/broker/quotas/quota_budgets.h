#pragma once

#include <map>
#include <mutex>
#include <string>

#include "libklog/base/waiting.h"

namespace klog {

/// Counts the bytes of the clients that have quotas, and says how long each must pause. A budget drains at
/// its quota's rate, and holds `quota_burst` of that rate before anybody pauses. Any thread may call it.
class QuotaBudgets {
 public:
  /// As long as Kafka's window of samples.
  static constexpr Duration quota_burst{10'000};
  /// Clients choose their ids, and so how many budgets a default quota makes. Further clients share one.
  static constexpr size_t max_budgets = 100'000;

  /// Names a budget. It keeps only hashes of the names, which may be long.
  struct Key {
    bool is_for_fetches = false;
    size_t user = 0;
    size_t client = 0;

    auto operator<=>(const Key&) const = default;
  };

  /// Adds `bytes`, which may be none, and returns the pause after which the budget is within its quota.
  Duration spend(Key key, int64_t rate, int64_t bytes, Deadline now);

  size_t size();

 private:
  struct Budget {
    double bytes = 0;  ///< A debt in bytes, not in time, so that a higher quota shortens it.
    int64_t rate = 1;
    Deadline counted = {};

    double bytes_at(Deadline now) const;
  };

  std::mutex mutex_;
  std::map<Key, Budget> budgets_;
  Deadline next_sweep_ = {};
};

}  // namespace klog
