#pragma once

#include "tools/shared/cli/command.h"

// Each adds its subcommand to klog-cluster.

namespace klog {

void declare_status(Command& tool);
void declare_elect(Command& tool);
void declare_reassign(Command& tool);
void declare_rebalance(Command& tool);
void declare_drain(Command& tool);
void declare_recover(Command& tool);
void declare_promote(Command& tool);
void declare_user(Command& tool);
void declare_acl(Command& tool);
void declare_quota(Command& tool);
void declare_keygen(Command& tool);

}  // namespace klog
