#pragma once

#include <optional>

#include "libklog/client/group_consumer.h"
#include "libklog/client/scan.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/output/record_format.h"

namespace klog {

struct ReadOptions {
  TargetArgument targets;
  std::optional<int32_t> partition;
  Selection selection;
  Isolation isolation = Isolation::committed;
  std::optional<Duration> timeout;
  bool skip_damaged = false;
  bool accepts_losses = false;
  RecordFormat format;
  GroupOptions group;  ///< Without a name, there is none.

  void declare(Command& command);
  /// A range that ends before it begins is an ErrorCode::invalid_argument.
  void check() const;
};

}  // namespace klog
