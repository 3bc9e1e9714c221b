#pragma once

#include <string>
#include <vector>

#include "libklog/storage/retention/retention_flags.h"
#include "tools/shared/cli/common_options.h"

namespace klog {

struct RetainOptions {
  TargetArgument target;
  RetentionFlags limits;
  std::vector<std::string> groups;  ///< What any of them has not read stays.
  bool dry_run = false;
  bool json = false;

  void declare(Command& command);
};

}  // namespace klog
