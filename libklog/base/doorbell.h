#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

#include "libklog/base/waiting.h"

namespace klog {

/// Wakes one thread that has work now and then. A ring while it works is not lost.
class Doorbell {
 public:
  void ring() {
    const std::lock_guard guard(mutex_);
    has_rung_ = true;
    rung_.notify_one();
  }

  void wait(Duration at_most) {
    std::unique_lock guard(mutex_);
    rung_.wait_for(guard, at_most, [&] { return std::exchange(has_rung_, false); });
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  bool has_rung_ = false;
};

}  // namespace klog
