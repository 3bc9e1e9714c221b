#include "libklog/replication/partition/verification_guards.h"

namespace klog {

std::shared_ptr<VerificationGuard> VerificationGuards::take(const ProducerFields& producer) {
  const std::lock_guard lock(mutex_);
  if (guards_.size() >= sweep_size_) {
    // No marker comes for a batch that the coordinator has refused.
    std::erase_if(
        guards_, [](const auto& entry) { return entry.second.use_count() == 1 && !entry.second->is_open(); });
    sweep_size_ = first_sweep_size + 2 * guards_.size();
  }
  std::shared_ptr<VerificationGuard>& guard = guards_[{producer.id, producer.epoch}];
  if (!guard) guard = std::make_shared<VerificationGuard>();
  return guard;
}

void VerificationGuards::make_void(int64_t producer_id, int last_epoch) {
  const std::lock_guard lock(mutex_);
  auto entry = guards_.lower_bound({producer_id, INT16_MIN});
  for (; entry != guards_.end() && entry->first.first == producer_id && entry->first.second <= last_epoch;
       entry = guards_.erase(entry))
    entry->second->is_void_ = true;
}

}  // namespace klog
