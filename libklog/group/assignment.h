#pragma once

#include <span>
#include <vector>

#include "libklog/group/roster.h"

namespace klog {

/// For each of `members`, the partitions that it should own. Every wanted partition goes to one member that
/// wants it, and none has two more than another that could take one of its partitions. A partition leaves its
/// owner only where that demands it. All members compute this from the same roster, so they need no leader.
std::vector<Partitions> assign(std::span<const Member> members);

}  // namespace klog
