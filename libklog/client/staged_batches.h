#pragma once

#include <functional>
#include <span>

#include "libklog/base/units.h"
#include "libklog/client/spool.h"

namespace klog {

/// Sealed batches for one topic that wait for their transaction. Many of them go to a temporary file.
class StagedBatches {
 public:
  using Write = std::function<void(int32_t partition, std::span<char> batch)>;

  StagedBatches() = default;
  /// `spool` is empty. It sets the bound on memory, and the place of the file.
  explicit StagedBatches(Spool spool) : spool_(std::move(spool)) {}

  bool empty() const { return spool_.size() == 0; }
  int64_t bytes() const { return spool_.size(); }

  void add(int32_t partition, Bytes batch);
  /// Passes a copy of each batch to `write`, in the order in which they were added.
  void replay(const Write& write) const;

 private:
  Spool spool_{16 * mib};
};

}  // namespace klog
