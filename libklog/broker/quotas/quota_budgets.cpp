#include "libklog/broker/quotas/quota_budgets.h"

#include <algorithm>
#include <cmath>

namespace klog {

double QuotaBudgets::Budget::bytes_at(Deadline now) const {
  const double seconds = std::max(std::chrono::duration<double>(now - counted).count(), 0.0);
  return std::max(bytes - seconds * static_cast<double>(rate), 0.0);
}

Duration QuotaBudgets::spend(Key key, int64_t rate, int64_t bytes, Deadline now) {
  const std::lock_guard guard(mutex_);
  if (now >= next_sweep_) {
    std::erase_if(budgets_, [&](const auto& entry) { return entry.second.bytes_at(now) <= 0; });
    next_sweep_ = now + quota_burst;
  }
  if (budgets_.size() >= max_budgets && !budgets_.contains(key)) key = Key{key.is_for_fetches};
  Budget& budget = budgets_[key];
  budget = {budget.bytes_at(now) + static_cast<double>(bytes), rate, std::max(now, budget.counted)};
  const double ms = std::ceil(budget.bytes * 1000 / static_cast<double>(rate));
  const double over = ms - static_cast<double>(quota_burst.count());
  // The pause goes into a response, as 32 bits.
  return Duration(static_cast<int64_t>(std::clamp(over, 0.0, static_cast<double>(INT32_MAX))));
}

size_t QuotaBudgets::size() {
  const std::lock_guard guard(mutex_);
  return budgets_.size();
}

}  // namespace klog
