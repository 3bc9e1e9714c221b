#pragma once

#include <span>

#include "libklog/client/remote/cluster.h"
#include "libklog/protocol/messages/describe_groups.h"

namespace klog {

/// The state of a consumer group whose members the user may not see, since they read a topic that is hidden.
constexpr std::string_view state_with_hidden_members = "Unknown";

/// Asks one coordinator about groups of either protocol, and returns them all in the form of classic groups.
/// Each has its own error. One that does not exist has none, and the state "Dead".
std::vector<DescribeGroupsResponse::Group> ask_group_descriptions(Cluster& cluster, int32_t coordinator,
                                                                  std::span<const std::string> names);

}  // namespace klog
