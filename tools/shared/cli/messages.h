#pragma once

#include <string>
#include <string_view>

// What a tool says on stderr: one line each, after the tool's name, and harmless to a terminal.

namespace klog {

void set_program_name(std::string_view name);

/// A warning or an error. It also serves as the library's Notify, from any thread.
void warn(const std::string& message);

/// What was done: said only after be_verbose().
void tell(const std::string& message);
void be_verbose();

}  // namespace klog
