#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "libklog/base/types.h"

namespace klog {

/// Under which leaders the batches were written that a reader has seen. No I/O.
class EpochTrail {
 public:
  /// A leader's answer: its newest epoch that is not newer than the one asked for, and where that ends.
  struct EpochEnd {
    LeaderEpoch epoch;
    Offset end;
  };
  /// Nothing if the leader cannot tell.
  using EndOf = std::function<std::optional<EpochEnd>(LeaderEpoch)>;

  void add(LeaderEpoch epoch, OffsetRange offsets);
  /// Forgets all from `offset` on.
  void cut(Offset offset);
  void clear() { runs_.clear(); }

  /// The first offset below `position` at which a new leader's log is not what the reader saw under the
  /// leader of `old_epoch`.
  std::optional<Offset> find_divergence(Offset position, LeaderEpoch old_epoch, const EndOf& end_of) const;

 private:
  struct Run {
    LeaderEpoch epoch;
    OffsetRange offsets;
  };

  std::vector<Run> runs_;
};

}  // namespace klog
