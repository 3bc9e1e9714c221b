#pragma once

#include <optional>

#include "tools/shared/cli/common_options.h"

namespace klog {

struct CheckOptions {
  TargetArgument target;
  bool repair = false;
  bool dry_run = false;
  std::optional<Path> quarantine;
  bool json = false;
  bool verbose = false;

  void declare(Command& command);
  /// The target, if these options can apply to it.
  Target resolve() const;

  bool writes() const { return repair && !dry_run; }
};

}  // namespace klog
