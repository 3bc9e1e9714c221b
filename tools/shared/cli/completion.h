#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/shared/cli/command.h"

// The scripts in completions/ run `TOOL --complete WORD...`, so what they offer comes from the tool's own
// description and cannot fall out of date.

namespace klog {

/// What the last of `words`, which may be empty, could become. Ending in '/' or '=', a word wants more.
std::vector<std::string> complete(const Command& command, std::span<const std::string> words);

// Completers.
std::vector<std::string> complete_file(std::string_view word, const std::vector<std::string>& arguments);
std::vector<std::string> complete_target(std::string_view word, const std::vector<std::string>& arguments);
/// Of the log directory that is the first argument.
std::vector<std::string> complete_topic_name(std::string_view word,
                                             const std::vector<std::string>& arguments);
std::vector<std::string> complete_setting_name(std::string_view word,
                                               const std::vector<std::string>& arguments);
std::vector<std::string> complete_setting(std::string_view word, const std::vector<std::string>& arguments);

}  // namespace klog
