#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/units.h"

namespace klog {

/// Changes to the environment. One without a value removes its variable.
using Variables = std::map<std::string, std::optional<std::string>, std::less<>>;

struct RunLimits {
  std::optional<Duration> timeout;  ///< Then the command gets SIGTERM.
  /// From SIGTERM, a signal that was passed on, or an exit that leaves the output open, to SIGKILL.
  Duration kill_after{5000};
  int interrupt = -1;  ///< When it fires, Interrupt::stop_signal() is passed on.
};

/// A worker's command. No shell stands between, and nothing that a run has started outlives it.
class Program {
 public:
  /// Looks for the first word in PATH, and throws if it cannot be run.
  Program(std::vector<std::string> words, const RunLimits& limits);

  /// Returns why the run has failed, or nothing. With `output`, the command's stdout is appended to that
  /// instead of being ours, and the run lasts until every process has closed it. A command that cannot be
  /// started is an Error.
  std::optional<std::string> run(Bytes input, const Variables& variables, ByteBuffer* output) const;

 private:
  std::vector<std::string> words_;
  std::string path_;
  RunLimits limits_;
};

}  // namespace klog
