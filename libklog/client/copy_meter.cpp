#include "libklog/client/copy_meter.h"

#include <algorithm>

namespace klog {

std::vector<CopyProgress> CopyMeter::partitions() const {
  const std::lock_guard guard(mutex_);
  std::vector<CopyProgress> all;
  for (const auto& [id, progress] : partitions_) all.push_back(progress);
  return all;
}

bool CopyMeter::has_heard_of_all(const std::string& topic) const {
  const std::lock_guard guard(mutex_);
  const auto first = partitions_.lower_bound({topic, 0});
  const auto last = partitions_.upper_bound({topic, INT32_MAX});
  return first != last &&
         std::all_of(first, last, [](const auto& entry) { return entry.second.source_end.has_value(); });
}

int64_t CopyMeter::total_bytes() const {
  const std::lock_guard guard(mutex_);
  return total_bytes_;
}

void CopyMeter::note(const CopyProgress& progress) {
  const std::lock_guard guard(mutex_);
  CopyProgress& known = partitions_.try_emplace(progress.id, CopyProgress{progress.id}).first->second;
  known.end = progress.end;
  if (progress.source_end) known.source_end = progress.source_end;
  known.bytes += progress.bytes;
  total_bytes_ += progress.bytes;
}

void CopyMeter::forget(const TopicPartition& id) {
  const std::lock_guard guard(mutex_);
  partitions_.erase(id);
}

}  // namespace klog
