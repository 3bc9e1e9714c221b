#pragma once

#include <string>
#include <vector>

#include "libklog/storage/compaction/compaction_options.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/messages.h"

namespace klog {

struct CompactOptions {
  TargetArgument target;
  CompactionOptions compaction{.now = {}, .notify = warn, .waiting = tell};
  std::vector<std::string> erased_keys;
  bool dry_run = false;
  bool json = false;
};

}  // namespace klog
