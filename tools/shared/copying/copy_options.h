#pragma once

#include <optional>

#include "libklog/base/error.h"
#include "libklog/base/units.h"
#include "tools/shared/cli/command.h"

// The options that klog-replicate and klog-mirror share.

namespace klog {

inline void declare_throttle(Command& command, std::optional<int64_t>& rate) {
  const auto parse = [](std::string_view text) {
    if (text.ends_with("/s")) text.remove_suffix(2);
    const int64_t bytes = parse_size(text);
    if (bytes <= 0) fail(ErrorCode::invalid_argument, "nothing would be copied at a rate of 0");
    return bytes;
  };
  command.option("--throttle", "RATE", "Copy at most so many bytes a second, such as 20M.",
                 store(rate, parse));
}

inline void declare_report(Command& command, std::optional<Duration>& interval) {
  const auto parse = [](std::string_view text) {
    const Duration length = parse_duration(text);
    if (length <= Duration(0))
      fail(ErrorCode::invalid_argument, "the time between two reports must be above 0");
    return length;
  };
  command.option("--report", "DURATION", "Print each partition's lag this often, and at the end.",
                 store(interval, parse));
}

}  // namespace klog
