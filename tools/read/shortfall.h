#pragma once

#include <set>
#include <vector>

#include "libklog/client/target.h"

namespace klog {

/// Names what the targets ask for and their directories do not hold, because another broker or tiered storage
/// has it.
class Shortfall {
 public:
  /// Names the absent partitions at once, since a follower never comes to an end.
  Shortfall(const std::vector<Target>& targets, Notify notify);

  /// For ReadEvents::tiered.
  void note_tiered(const TopicPartition& id, OffsetRange offsets);

  /// Whether the output is only a part of the answer. Whoever names one partition asks for the files that it
  /// has here.
  bool is_partial() const { return is_partial_; }

 private:
  const std::vector<Target>& targets_;
  Notify notify_;
  std::set<TopicPartition> tiered_;
  bool is_partial_ = false;
};

}  // namespace klog
