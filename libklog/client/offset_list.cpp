#include "libklog/client/offset_list.h"

#include <algorithm>

namespace klog {

bool OffsetList::contains(Offset offset) {
  if (offset < covered_.start || offset >= covered_.end) turn_to(offset);
  return std::ranges::binary_search(page_, offset);
}

void OffsetList::rest() {
  page_ = std::vector<Offset>();
  covered_ = {};
}

void OffsetList::turn_to(Offset offset) {
  constexpr int64_t page_offsets = 512;
  int64_t low = first_;
  for (int64_t high = end_; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    at(middle) < offset ? low = middle + 1 : high = middle;
  }
  const int64_t page_end = std::min(low + page_offsets, end_);
  page_.resize(page_end - low);
  if (!page_.empty())
    spool_->read(low * int64_t{sizeof(Offset)},
                 {reinterpret_cast<char*>(page_.data()), page_.size() * sizeof(Offset)});
  covered_ = {offset, page_end < end_ ? at(page_end) : Offset::max()};
}

Offset OffsetList::at(int64_t number) const {
  Offset offset;
  spool_->read(number * int64_t{sizeof offset}, {reinterpret_cast<char*>(&offset), sizeof offset});
  return offset;
}

}  // namespace klog
