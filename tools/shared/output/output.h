#pragma once

#include <exception>
#include <functional>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/units.h"
#include "tools/shared/output/pipe_widener.h"

namespace klog {

/// Nobody reads stdout any more. That is no failure: run_tool() ends quietly.
struct OutputClosed : std::exception {};

/// Standard output, buffered. Its user must flush(): a destructor could not report a failure.
class Output {
 public:
  /// Add to it directly, then call end_item().
  ByteBuffer& buffer() { return buffer_; }

  /// Writes happen only here, so that lines of several processes on one file do not cut into each other.
  void end_item() {
    if (buffer_.size() >= 128 * kib) flush();
  }

  void write(Bytes item) {
    buffer_.append(item);
    end_item();
  }

  void flush();
  /// From now on flush() hands its bytes to `writer`. An empty one gives the job back.
  void divert(std::function<void(Bytes)> writer) { writer_ = std::move(writer); }
  /// Tells an Error from flush() apart from one that the work may survive.
  bool has_failed() const { return has_failed_; }

 private:
  ByteBuffer buffer_;
  std::function<void(Bytes)> writer_;
  PipeWidener widener_;
  bool has_failed_ = false;
};

}  // namespace klog
