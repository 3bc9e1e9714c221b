#pragma once

#include <string>

#include "tools/shared/cli/command.h"

namespace klog {

/// "klog-read [OPTION]... TARGET..."
std::string synopsis(const Command& command);

/// The text of --help, for a terminal of 80 columns.
std::string help_text(const Command& command);

}  // namespace klog
