#pragma once

#include <string>
#include <vector>

#include "libklog/client/target.h"

namespace klog {

/// Of the partitions that a reader of `target` asks for, those that only other brokers hold: one sentence for
/// each topic. A cluster's node knows them all. A Kafka broker's directory shows only those with a lower
/// number than one that it holds.
std::vector<std::string> describe_absent_partitions(FileSystem& fs, const Target& target);

}  // namespace klog
