#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "libklog/base/waiting.h"

namespace klog {

/// One line on stderr that shows how far long work has come. It appears only on a terminal, only once the
/// work has taken a moment, and leaves no trace. A tool has one at a time.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// Cheap enough to call for every batch. `done` and `total` may have any unit.
  void update(std::string_view label, int64_t done, int64_t total);

  /// Clears the line until the next update. warn() and Output do so before they write.
  static void erase();

 private:
  Deadline next_drawing_;
};

/// "orders-2 [#####-----]  50%", narrower than `columns`.
std::string progress_line(std::string_view label, int64_t done, int64_t total, int columns);

}  // namespace klog
