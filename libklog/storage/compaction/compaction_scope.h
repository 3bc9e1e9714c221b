#pragma once

#include <string>

#include "libklog/storage/compaction/compaction_options.h"
#include "libklog/storage/compaction/log_outline.h"

// When a partition is compacted, and how far. Pure functions.

namespace klog {

/// The closed segments begin with the clean ones. The dirty ones follow, up to `cleanable`.
struct CompactionScope {
  size_t clean = 0;
  size_t cleanable = 0;     ///< 0 if compaction is not due.
  std::string spared = {};  ///< Why the closed segments from `cleanable` on are not compacted.
};

bool wants_roll(const LogOutline& log, const TopicSettings& settings, const CompactionOptions& options);

CompactionScope choose_scope(const LogOutline& log, const TopicSettings& settings,
                             const CompactionOptions& options);

}  // namespace klog
