#pragma once

#include "tools/shared/cli/command.h"

// Each adds its subcommand to klog-cluster.

namespace klog {

void declare_promote(Command& tool);
void declare_user(Command& tool);
void declare_acl(Command& tool);
void declare_keygen(Command& tool);

}  // namespace klog
