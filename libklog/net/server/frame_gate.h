#pragma once

#include <functional>

#include "libklog/base/byte_buffer.h"

namespace klog {

/// Follows the bytes of a ZeroMQ peer (ZMTP 3, RFC 23 and 37), and stops them before the last byte of a
/// frame's length until that frame is admitted. libzmq allocates only when it has the whole length.
class FrameGate {
 public:
  using Admit = std::function<bool(uint64_t frame_bytes)>;

  static constexpr std::string_view one_frame_rule = "a message must be one frame, as a DEALER sends it";

  /// The start of `arrived` that may pass. `arrived` begins with the first byte that has not passed. Another
  /// protocol, or a frame that announces one more, is an ErrorCode::bad_input.
  Bytes clear(Bytes arrived, const Admit& admit);
  void note_passed(size_t count) { cleared_ -= count; }
  /// What is admitted and has not passed.
  size_t bytes_due() const { return cleared_; }

  /// What a frame with so many bytes takes on the wire.
  static size_t with_header(size_t frame_bytes);

 private:
  void take_greeting(uint8_t byte);
  bool take_header(uint8_t byte, const Admit& admit);

  size_t greeting_seen_ = 0;
  size_t length_bytes_left_ = 0;
  uint64_t length_ = 0;
  size_t cleared_ = 0;
};

}  // namespace klog
