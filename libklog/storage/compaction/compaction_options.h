#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "libklog/base/error.h"
#include "libklog/base/timestamp.h"
#include "libklog/format/record.h"

namespace klog {

struct CompactionOptions {
  Timestamp now;
  bool roll = false;   ///< Close the active segment first.
  bool force = false;  ///< Whatever the dirty ratio and cleanup.policy say.
  /// Keys whose values go from every segment, the active one too, whatever the settings say.
  std::vector<std::string> erase = {};
  int64_t memory_bytes = 128 * mib;       ///< For keys. More keys take more passes.
  Offset high_watermark = Offset::max();  ///< Nothing from here on is compacted, or replaces a record.
  bool wait = true;                       ///< Without it, a partition under maintenance is left alone.

  Notify notify = ignore_notice;
  Notify waiting = ignore_notice;  ///< Hears who holds a lock for long.
  /// Each stage counts its bytes from 0.
  std::function<void(std::string_view stage, int64_t done, int64_t total)> progress = {};

  bool erases(const Record& record) const {
    return !erase.empty() && record.key && record.value &&
           std::ranges::find(erase, *record.key) != erase.end();
  }
};

}  // namespace klog
