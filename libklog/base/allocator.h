#pragma once

#include <malloc.h>

#include <condition_variable>
#include <thread>

#include "libklog/base/units.h"

namespace klog {

/// For the `main` of a program that passes large messages on. By default the C library gives each such buffer
/// back to the kernel, and the page faults of the next one cost several times as much as filling it.
inline void keep_buffers_for_reuse() {
  ::mallopt(M_MMAP_THRESHOLD, 16 * mib);
  ::mallopt(M_TRIM_THRESHOLD, 32 * mib);
  // Buffers pass between threads, and with an arena for each, freed memory would lie idle in all.
  ::mallopt(M_ARENA_MAX, 2);
}

/// Gives the heap's free pages back to the kernel every few seconds, while the result lives. Or a program
/// would hold on to each page that it has ever used, and its size would only rise.
inline std::jthread give_back_free_memory() {
  return std::jthread([](const std::stop_token& stop) {
    constexpr std::chrono::seconds interval{10};
    std::mutex mutex;
    std::unique_lock guard(mutex);
    for (std::condition_variable_any never;
         !never.wait_for(guard, stop, interval, [&] { return stop.stop_requested(); });)
      ::malloc_trim(0);
  });
}

}  // namespace klog
