#pragma once

#include "tools/shared/cli/command.h"

// Each adds its subcommand to klog-cluster.

namespace klog {

void declare_promote(Command& tool);

}  // namespace klog
