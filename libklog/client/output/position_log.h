#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "libklog/client/transactions.h"

namespace klog {

struct PositionChange {
  std::string key;
  std::optional<std::string> value;  ///< Without one, the key is deleted.
};

/// Writes __klog_positions in the directory or cluster of an output whose source lies elsewhere.
class PositionLog {
 public:
  /// Creates the topic beside `output` if it is missing. `transactions` must outlive this object. Once
  /// `interrupt` is readable, a server gets only a few more seconds.
  PositionLog(FileSystem& fs, const Target& output, Transactions& transactions, Notify notify, int interrupt);

  /// Adds the changes to the open transaction, in order.
  void write(std::span<const PositionChange> changes);
  /// Like write(), but waits for the change's offset, and returns it. The change has a batch of its own.
  Offset write_alone(const PositionChange& change);
  /// On a path, compacts the topic now and then. Call it between transactions.
  void maintain();

 private:
  FileSystem& fs_;
  Target target_;
  Notify notify_;
  std::unique_ptr<BatchSink> sink_;
  int64_t writes_until_compaction_ = 0;
};

}  // namespace klog
