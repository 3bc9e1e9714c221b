#pragma once

#include <cstdint>
#include <memory>

namespace klog {

/// Bytes that stay in their file until the kernel sends them.
struct FileSpan {
  std::shared_ptr<const void> owner;  ///< Keeps the descriptor open.
  int descriptor = -1;
  int64_t position = 0;
  int64_t size = 0;
};

/// A span that belongs before byte `at` of a message.
struct Splice {
  size_t at = 0;
  FileSpan span;
};

}  // namespace klog
