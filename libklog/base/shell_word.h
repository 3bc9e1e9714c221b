#pragma once

#include <string>
#include <string_view>

namespace klog {

/// A user's text as one word of a command that is printed for a person to paste into a shell.
std::string shell_word(std::string_view text);

/// The same for a path, which gets "./" in front if a tool would take it for an option.
std::string shell_path(std::string_view path);

}  // namespace klog
