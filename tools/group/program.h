#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/units.h"

namespace klog {

/// Changes to the environment. One without a value removes its variable.
using Variables = std::map<std::string, std::optional<std::string>, std::less<>>;

/// A set of exit statuses.
using ExitStatuses = std::bitset<256>;

struct RunLimits {
  std::optional<Duration> timeout;  ///< Then the command gets SIGTERM.
  /// From SIGTERM, a signal that was passed on, or an exit that leaves the output open, to SIGKILL.
  Duration kill_after{5000};
  int interrupt = -1;             ///< When it fires, Interrupt::stop_signal() is passed on.
  ExitStatuses ok_statuses = {};  ///< These count as success, as 0 does.
  /// If not 0, the command's stderr passes through the worker, which keeps so much of its end.
  size_t error_output_bytes = 0;
};

struct RunResult {
  std::optional<std::string> failure;  ///< Why the run has failed.
  int status = 0;                      ///< As a shell shows it: 128 and the number, for a signal.
  bool has_failed_by_exit = false;     ///< The exit status is the only reason for the failure.
  std::string error_output = {};
};

/// A worker's command. No shell stands between, and nothing that a run has started outlives it.
class Program {
 public:
  /// Looks for the first word in PATH, and throws if it cannot be run.
  Program(std::vector<std::string> words, const RunLimits& limits);

  /// With `output`, the command's stdout is appended to that instead of being ours, and the run lasts until
  /// every process has closed it. A command that cannot be started is an Error. Several threads may run at
  /// once.
  RunResult run(Bytes input, const Variables& variables, ByteBuffer* output) const;

 private:
  std::vector<std::string> words_;
  std::string path_;
  RunLimits limits_;
};

}  // namespace klog
