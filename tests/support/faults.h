#pragma once

#include <functional>

#include "tests/support/memory_file_system.h"

// Runs some work again and again, with a fault at one file-system call after the other.

namespace klog::test {

using Step = std::function<void(MemoryFileSystem& fs)>;

struct Scenario {
  Step prepare;  ///< On an empty file system, without faults.
  Step work;
  Step check;      ///< After the fault.
  int stride = 1;  ///< With more, only a sample of the calls is tried, and their number is rounded up.
};

/// Kills the work at each call that changes anything, and at its end. Each time it checks after a plain
/// restart, a power cut that loses all that was not synced, and some that lose a part. Returns the number of
/// such calls.
int crash_at_every_call(const Scenario& scenario);

/// Fails each call once with `error_number`. The work may throw an Error or carry on. Returns the number of
/// calls.
int fail_every_call(const Scenario& scenario, int error_number);

}  // namespace klog::test
