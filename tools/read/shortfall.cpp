#include "tools/read/shortfall.h"

#include <algorithm>

#include "libklog/client/local/absent_partitions.h"

namespace klog {

Shortfall::Shortfall(const std::vector<Target>& targets, Notify notify)
    : targets_(targets), notify_(std::move(notify)) {
  for (const Target& target : targets) {
    for (const std::string& sentence : describe_absent_partitions(real_file_system(), target)) {
      notify_(sentence);
      is_partial_ = true;
    }
  }
}

void Shortfall::note_tiered(const TopicPartition& id, OffsetRange offsets) {
  if (!tiered_.insert(id).second) return;
  notify_(fmt::format("{}: left out {}, which Kafka has moved to tiered storage; use the broker's URL", id,
                      offsets));
  is_partial_ = is_partial_ || std::ranges::any_of(targets_, [&](const Target& target) {
                  return !target.partition && target.selects(id);
                });
}

}  // namespace klog
