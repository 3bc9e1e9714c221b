#pragma once

#include <optional>
#include <thread>

#include "libklog/base/units.h"
#include "libklog/client/copy_meter.h"

namespace klog {

/// Shows how far the copy has come, from a thread of its own: on stdout each `interval`, or else as a
/// progress bar.
class LagReporter {
 public:
  LagReporter(const CopyMeter& meter, std::optional<Duration> interval, bool json);

  /// Stops, and reports once more.
  void stop();
  /// Like stop(), and tells what each partition has copied.
  void finish();

 private:
  void run(const std::stop_token& token);
  void print() const;

  const CopyMeter& meter_;
  std::optional<Duration> interval_;
  bool json_;
  std::jthread thread_;
};

}  // namespace klog
