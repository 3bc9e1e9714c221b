#pragma once

#include <malloc.h>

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

}  // namespace klog
