#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "libklog/base/error.h"
#include "libklog/base/timestamp.h"
#include "libklog/format/erasure_list.h"
#include "libklog/format/record.h"

namespace klog {

struct CompactionOptions {
  Timestamp now;
  bool roll = false;   ///< Close the active segment first.
  bool force = false;  ///< Whatever the dirty ratio and cleanup.policy say.
  /// Tells which values of a key go from every segment, the active one too, whatever the settings say.
  std::function<std::optional<ErasureBound>(Bytes key)> erase = {};
  /// Tells whether an expired tombstone must stay. It must give the same answer throughout a run.
  std::function<bool(const Record& tombstone)> is_needed = {};
  int64_t memory_bytes = 128 * mib;       ///< For keys. More keys take more passes.
  Offset high_watermark = Offset::max();  ///< Nothing from here on is compacted, or replaces a record.
  bool wait = true;                       ///< Without it, a partition under maintenance is left alone.

  Notify notify = ignore_notice;
  Notify waiting = ignore_notice;  ///< Hears who holds a lock for long.
  /// Each stage counts its bytes from 0.
  std::function<void(std::string_view stage, int64_t done, int64_t total)> progress = {};

  /// For a record outside the log, whose offset says nothing about its age.
  bool erases(const Record& record) const {
    return erase && record.key && record.value && erase(*record.key);
  }

  bool erases(const Record& record, LeaderEpoch epoch) const {
    if (!erase || !record.key || !record.value) return false;
    const auto bound = erase(*record.key);
    return bound && bound->covers(record.offset, epoch);
  }
};

}  // namespace klog
