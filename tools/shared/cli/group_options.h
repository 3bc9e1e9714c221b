#pragma once

#include <string>
#include <vector>

#include "libklog/client/group_consumer.h"
#include "tools/shared/cli/command.h"

// What the tools share about groups.

namespace klog {

/// The groups of the target, which is the first of `arguments`.
std::vector<std::string> complete_group(std::string_view word, const std::vector<std::string>& arguments);

/// Makes `option` take and complete a group's name.
Option& takes_group(Option& option, std::string& group);

/// Whoever chooses a policy that reads on past deleted records `accepts_losses`.
Option& declare_reset_policy(Command& command, OffsetReset& reset, bool& accepts_losses);

/// Tells `notice` what a reader meets. Records that were deleted before it came to them also set `has_lost`.
ReadEvents events_for(const Notify& notice, bool& has_lost);

}  // namespace klog
