#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "libklog/base/waiting.h"
#include "tools/group/program.h"

namespace klog {

/// The worker's side of one run. It collects the command's output, and tells the guard when to signal and
/// when to kill.
class Supervisor {
 public:
  /// `pipe` is the command's stdout, which is appended to `output`. Without those, they are -1 and null.
  /// `error_pipe` is the command's stderr, which is passed on to ours, or -1.
  Supervisor(pid_t guard, const RunLimits& limits, int pipe, ByteBuffer* output, int error_pipe);

  /// Returns when the guard has ended. `news` is the other end of GuardOrder::news.
  void watch(int news);

  /// The timeout or the limit of the output's size, if the run has broken one.
  const std::optional<std::string>& broken_limit() const { return broken_limit_; }
  /// Whether the run was killed while its output was open.
  bool has_cut_output() const { return has_cut_output_; }
  /// The last RunLimits::error_output_bytes that have come through `error_pipe`.
  const std::string& error_output() const { return error_output_; }

 private:
  void read_output();
  void pass_errors_on();
  void note_exit();
  void keep_deadlines();
  void send(int signal);
  void kill_all();

  pid_t guard_;
  RunLimits limits_;
  int pipe_;  ///< -1 once it has ended, or is of no more use.
  ByteBuffer* output_;
  int error_pipe_;  ///< -1 once it has ended.
  std::string error_output_;
  Deadline timeout_;
  Deadline kill_due_ = no_deadline;
  bool has_exited_ = false;
  bool has_cut_output_ = false;
  std::optional<std::string> broken_limit_;
};

}  // namespace klog
