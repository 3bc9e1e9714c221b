#pragma once

#include <atomic>
#include <cstdint>

namespace klog {

/// Counts this process's waits for locks that others hold. A signal handler may read it, to tell a process
/// that is finishing its work from one that is stuck behind another.
struct LockWaits {
  std::atomic<int64_t> begun = 0;
  std::atomic<int64_t> ended = 0;
};

inline constinit LockWaits lock_waits;

}  // namespace klog
