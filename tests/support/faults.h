#pragma once

#include <functional>

#include "tests/support/memory_file_system.h"

// Runs some work again and again, with a fault at one file-system call after the other.

namespace klog::test {

using Step = std::function<void(MemoryFileSystem& fs)>;

/// As klog-check --repair, for each partition of `data` and `other` that refuses writers.
void repair_failed_syncs(MemoryFileSystem& fs);

struct Scenario {
  Step prepare;  ///< On an empty file system, without faults.
  /// It is its own recovery: after a crash it may run again, and find that its object exists or has gone.
  Step work;
  Step check;                       ///< After the faults.
  Step check_promise = {};          ///< Before that, if the work has returned.
  Step heal = repair_failed_syncs;  ///< Before both, if a sync has failed.
  bool is_one_of_many = false;      ///< Even a thorough run tries only the sample.
  /// The sample has one second crash in so many. Their number grows with the square of the work's length.
  int second_crash_stride = 40;
};

/// Kills the work at each call that changes anything, and at its end, and checks after a plain restart, a
/// power cut that loses all that was not synced, and some that lose a part. Does the same to the run that
/// follows each such crash. Then fails each call: with EIO, a short write, a full disk, and EMFILE.
///
/// Of the second crashes and the failures it tries a sample, unless KLOG_TEST_THOROUGH is 1. KLOG_TEST_SEED
/// picks the sample and what is lost. scripts/crash-points finds the tests, and the operation that they count
/// for, by their suite's name, which must end in "Faults".
void try_every_fault(const Scenario& scenario);

}  // namespace klog::test
