#pragma once

#include <optional>
#include <string>

#include "libklog/base/descriptor.h"
#include "libklog/base/utf8.h"
#include "libklog/base/waiting.h"
#include "tools/shared/output/pipe_widener.h"

namespace klog {

/// A file or a pipe to be read once, a piece at a time.
class InputFile {
 public:
  /// "-" is standard input. With `is_text`, the bytes pass through a TextDecoder.
  InputFile(const std::string& path, bool is_text);

  /// Throws what opening `path` would, without opening it: that would disturb a named pipe.
  static void check(const std::string& path);
  /// Returns nothing for a pipe, a terminal or a device.
  static std::optional<int64_t> size_if_regular(const std::string& path);

  enum class Result { more, ended, timed_out, interrupted };

  /// Appends to `into` what has arrived. Text that breaks its encoding is an ErrorCode::bad_input, in the
  /// call after the one that gave the text before it.
  Result read(ByteBuffer& into, const WaitLimit& limit);

  /// 0 unless it is a regular file.
  int64_t size() const { return size_; }
  int64_t bytes_read() const { return bytes_read_; }

 private:
  std::optional<size_t> read_piece(ByteBuffer& into);

  std::string name_;
  Descriptor descriptor_;
  std::optional<TextDecoder> decoder_;
  ByteBuffer undecoded_;
  bool is_broken_ = false;
  int64_t size_ = 0;
  int64_t bytes_read_ = 0;
  PipeWidener widener_;
};

}  // namespace klog
