#pragma once

#include <cstdint>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/descriptor.h"
#include "libklog/base/waiting.h"
#include "tools/shared/output/pipe_widener.h"

namespace klog {

/// Standard output where it is a pipe, or a socket, which some shells and runtimes use in its place. Writes
/// to it never block, and it tells how much the reader at the other end has taken.
class StdoutPipe {
 public:
  static bool is_present();

  StdoutPipe();

  /// Returns how many bytes fitted, which is none once the reader has hung up.
  size_t write_some(Bytes bytes);
  static void wait_for_room(const WaitLimit& limit);
  /// Enlarges the pipe by at least `bytes`, if the kernel allows that.
  void enlarge(size_t bytes) const;

  /// Brings taken() and has_hung_up() up to date.
  void look();

  int64_t written() const { return written_; }
  /// The reader has at least so many of the written bytes.
  int64_t taken() const { return taken_; }
  bool has_hung_up() const { return has_hung_up_; }

 private:
  int64_t unread() const;

  bool is_socket_;
  /// The pipe, opened once more without blocking. O_NONBLOCK on stdout itself would affect other processes.
  Descriptor own_;
  PipeWidener widener_;
  int64_t written_ = 0;
  int64_t taken_ = 0;
  bool has_hung_up_ = false;
};

}  // namespace klog
