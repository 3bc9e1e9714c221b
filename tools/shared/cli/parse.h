#pragma once

#include <string>
#include <vector>

#include "tools/shared/cli/command.h"

namespace klog {

enum class Request { run, help, version };

/// Hands each of `words` to its option of `command`. A mistake is an ErrorCode::invalid_argument.
Request parse_words(const Command& command, const std::vector<std::string>& words);

}  // namespace klog
