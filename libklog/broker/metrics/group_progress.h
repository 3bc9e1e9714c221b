#pragma once

#include <map>

#include "libklog/broker/metrics/broker_page.h"
#include "libklog/storage/partition/log_extent.h"

namespace klog {

using Extents = std::map<TopicPartition, LogExtent>;

/// Shows the committed offsets and the lag of the groups that `broker` coordinates. `extents` are those of
/// the partitions that it holds. Every partition of a topic that a group reads counts, with or without a
/// commit.
void show_group_progress(Broker& broker, const Extents& extents, MetricsPage& page);

}  // namespace klog
