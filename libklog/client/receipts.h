#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "libklog/base/types.h"
#include "libklog/client/spool.h"

namespace klog {

/// Is told each record's offset once it is acknowledged, in the order in which the records were sent.
class ReceiptListener {
 public:
  virtual ~ReceiptListener() = default;

  virtual void stored_at(int32_t partition, OffsetRange offsets) = 0;
  /// Called when there are no more receipts for the moment.
  virtual void caught_up() = 0;
};

/// Puts acknowledgements, which come by partition and batch, back into the order in which the records were
/// sent.
class Receipts {
 public:
  /// With `holds_back`, the listener hears nothing before release(), and what waits goes to a temporary file.
  explicit Receipts(ReceiptListener& listener, bool holds_back = false);

  void sent(int32_t partition, int32_t count) {
    if (runs_.empty() || runs_.back().partition != partition) begin_run(partition);
    runs_.back().count += count;
  }

  void acknowledged(int32_t partition, OffsetRange offsets);
  /// Gives out what was held back. All that was sent has been acknowledged.
  void release();

  /// The number of runs of records to one partition that await their receipts. Memory grows with it.
  size_t waiting_runs() const { return runs_.size(); }

 private:
  struct Run {
    int32_t partition;
    int64_t count;
  };

  void begin_run(int32_t partition);
  void give_out();

  ReceiptListener* listener_;
  std::optional<Spool> held_runs_;  ///< While receipts are held back, all runs but the last.
  std::deque<Run> runs_;
  std::map<int32_t, std::deque<OffsetRange>> acknowledged_;
};

}  // namespace klog
