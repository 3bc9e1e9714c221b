#pragma once

#include <functional>
#include <string_view>

#include "libklog/base/error.h"
#include "tools/shared/cli/command.h"

namespace klog {

/// The whole of a tool's main(). `describe` fills in its command; then this parses the arguments, runs it,
/// and turns an Error into a message and an exit status. `name` is "klog", or "klog-" and a name in the
/// catalog.
int run_tool(std::string_view name, int argc, char** argv, const std::function<void(Command&)>& describe);

ExitStatus exit_status_of(const Error& error);

}  // namespace klog
