#pragma once

#include <map>
#include <optional>
#include <vector>

#include "libklog/format/control_record.h"
#include "libklog/storage/directory/partition_directory.h"

namespace klog {

/// Finds out, without writing, how the transactions of dead writers on a path have ended.
///
/// A verdict is about a producer's last transaction. So read the partition to its end again after judge() has
/// returned true: whatever then still lacks its marker has the outcome of().
class WriterVerdicts {
 public:
  /// Judges those of `producers` that wrote on a path. They are all that have an open transaction in the
  /// partition. Returns true if it has found that one is no longer at work.
  ///
  /// It gives no verdict in a copy or a cluster, whose markers come from elsewhere, nor on a producer that
  /// the partition's log directory does not know.
  bool judge(const PartitionDirectory& partition, const std::vector<int64_t>& producers);

  std::optional<ControlType> of(int64_t producer_id) const {
    const auto found = outcomes_.find(producer_id);
    return found == outcomes_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::map<int64_t, ControlType> outcomes_;
};

}  // namespace klog
