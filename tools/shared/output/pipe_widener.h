#pragma once

#include <fcntl.h>

#include <cstdint>

#include "libklog/base/units.h"

namespace klog {

/// With the usual 64 KiB, the two ends of a pipe take turns instead of working side by side, which halves
/// their speed. Only a pipe that carries much is widened, as each user has a limited amount of such memory.
class PipeWidener {
 public:
  /// So many more bytes have passed through `descriptor`, which need not be a pipe.
  void note(int descriptor, int64_t bytes) {
    constexpr int64_t much = 16 * mib;
    constexpr int width = 256 * kib;
    if (passed_ >= much) return;
    passed_ += bytes;
    if (passed_ >= much && ::fcntl(descriptor, F_GETPIPE_SZ) < width)
      ::fcntl(descriptor, F_SETPIPE_SZ, width);
  }

 private:
  int64_t passed_ = 0;
};

}  // namespace klog
