#include "libklog/client/receipts.h"

#include <algorithm>

#include "libklog/base/units.h"

namespace klog {

Receipts::Receipts(ReceiptListener& listener, bool holds_back) : listener_(&listener) {
  if (holds_back) held_runs_.emplace(mib);
}

void Receipts::begin_run(int32_t partition) {
  if (held_runs_ && !runs_.empty()) {
    append_plain(*held_runs_, runs_.back());
    runs_.clear();
  }
  runs_.push_back({partition, 0});
}

void Receipts::acknowledged(int32_t partition, OffsetRange offsets) {
  std::deque<OffsetRange>& available = acknowledged_[partition];
  if (!available.empty() && available.back().end == offsets.start) {
    available.back().end = offsets.end;
  } else {
    available.push_back(offsets);
  }
  if (held_runs_) return;
  give_out();
  listener_->caught_up();
}

void Receipts::release() {
  if (!held_runs_) return;
  const std::deque<Run> last = std::exchange(runs_, {});
  for (SpoolReader reader(*held_runs_); !reader.empty(); give_out()) runs_.push_back(take_plain<Run>(reader));
  held_runs_.reset();
  runs_.insert(runs_.end(), last.begin(), last.end());
  give_out();
  listener_->caught_up();
}

void Receipts::give_out() {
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
}

}  // namespace klog
