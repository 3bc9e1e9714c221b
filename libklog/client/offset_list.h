#pragma once

#include <memory>
#include <vector>

#include "libklog/client/spool.h"

namespace klog {

/// Rising offsets that lie in a spool. It keeps one page of them at hand, so it is fast to ask in order.
class OffsetList {
 public:
  OffsetList() = default;
  /// The spool holds nothing but Offsets, and these are those from number `first` up to `end`.
  OffsetList(std::shared_ptr<const Spool> spool, int64_t first, int64_t end)
      : spool_(std::move(spool)), first_(first), end_(end) {}

  bool contains(Offset offset);
  /// Gives up its page.
  void rest();

 private:
  void turn_to(Offset offset);
  Offset at(int64_t number) const;

  std::shared_ptr<const Spool> spool_;
  int64_t first_ = 0;
  int64_t end_ = 0;
  std::vector<Offset> page_;
  OffsetRange covered_;  ///< Of these, the list has those in page_ and no others.
};

}  // namespace klog
