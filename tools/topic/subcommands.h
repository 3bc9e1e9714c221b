#pragma once

#include "tools/shared/cli/command.h"

// Each adds its subcommand to klog-topic.

namespace klog {

void declare_create(Command& tool);
void declare_list(Command& tool);
void declare_describe(Command& tool);
void declare_alter(Command& tool);
void declare_delete(Command& tool);
void declare_trim(Command& tool);
void declare_du(Command& tool);
void declare_transactions(Command& tool);

}  // namespace klog
