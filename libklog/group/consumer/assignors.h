#pragma once

#include <map>
#include <span>

#include "libklog/format/consumer_group_records.h"

// The assignors that run on the server. Each returns the target of each member, and gives every partition of
// a subscribed topic to one of its subscribers.

namespace klog {

constexpr std::string_view uniform_assignor = "uniform";
constexpr std::string_view range_assignor = "range";

struct Subscriber {
  std::vector<RawTopicId> topics = {};              ///< Sorted. Each is among the TopicSizes.
  const AssignedPartitions* last_target = nullptr;  ///< Must be set.
};

using TopicSizes = std::map<RawTopicId, int32_t>;

/// No member has two partitions more than another member that could take one of them, and a partition leaves
/// its last member only for that balance.
std::vector<AssignedPartitions> assign_uniformly(std::span<const Subscriber> members,
                                                 const TopicSizes& topics);

/// Cuts each topic into runs, one for each subscriber in their order. So topics of equal size and with the
/// same subscribers are cut alike, as a join by key needs.
std::vector<AssignedPartitions> assign_by_range(std::span<const Subscriber> members,
                                                const TopicSizes& topics);

}  // namespace klog
