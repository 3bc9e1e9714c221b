#pragma once

#include <string>

#include "tools/shared/cli/command.h"

namespace klog {

/// The text of --help, for a terminal of 80 columns.
std::string help_text(const Command& command);

}  // namespace klog
