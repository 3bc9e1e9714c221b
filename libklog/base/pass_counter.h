#pragma once

#include <cstdint>

namespace klog {

/// Counts the passes of a thread's loop, so that others can wait for one that begins after they have asked.
/// Its owner's mutex guards it.
class PassCounter {
 public:
  using Ticket = uint64_t;

  void begin() { ++begun_; }
  void end() { ended_ = begun_; }

  Ticket next_pass() const { return begun_ + 1; }
  bool has_ended(Ticket pass) const { return ended_ >= pass; }

 private:
  uint64_t begun_ = 0;
  uint64_t ended_ = 0;
};

}  // namespace klog
