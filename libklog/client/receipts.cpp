#include "libklog/client/receipts.h"

#include <algorithm>

namespace klog {

void Receipts::acknowledged(int32_t partition, OffsetRange offsets) {
  acknowledged_[partition].push_back(offsets);
  while (!runs_.empty()) {
    const int32_t next = runs_.front().partition;
    std::deque<OffsetRange>& available = acknowledged_[next];
    if (available.empty()) break;
    const Offset start = available.front().start;
    const int64_t count = std::min(runs_.front().count, available.front().size());
    if ((available.front().start += count) == available.front().end) available.pop_front();
    if ((runs_.front().count -= count) == 0) runs_.pop_front();
    listener_->stored_at(next, {start, start + count});
  }
  listener_->caught_up();
}

}  // namespace klog
