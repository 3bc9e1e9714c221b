#pragma once

#include <cstdlib>

#include "libklog/base/text.h"

namespace klog::test {

/// The number in an environment variable, or else `usual`.
inline uint32_t test_knob(const char* variable, uint32_t usual) {
  const char* given = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return given == nullptr ? usual : parse_integer<uint32_t>(given).value_or(usual);
}

inline bool is_thorough_run() { return test_knob("KLOG_TEST_THOROUGH", 0) == 1; }

}  // namespace klog::test
