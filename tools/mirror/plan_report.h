#pragma once

#include "libklog/replication/mirror/mirror.h"

namespace klog {

/// Prints a table each for the topics, the partitions and the groups.
void print_plan(const MirrorPlan& plan, bool json);

}  // namespace klog
