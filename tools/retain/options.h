#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/shared/cli/common_options.h"

namespace klog {

struct RetainOptions {
  TargetArgument target;
  std::optional<Duration> max_age;
  std::optional<int64_t> max_size;
  std::optional<int64_t> total_size;
  std::vector<std::string> groups;  ///< What any of them has not read stays.
  bool dry_run = false;
  bool json = false;

  /// Any of these takes the place of the topics' settings.
  bool has_limits() const { return max_age || max_size || total_size; }

  void declare(Command& command);
};

}  // namespace klog
