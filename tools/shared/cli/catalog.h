#pragma once

#include <array>
#include <string_view>

namespace klog {

struct ToolSummary {
  std::string_view name;  ///< Without "klog-".
  std::string_view summary;
};

/// The suite, in the order that `klog` lists it.
inline constexpr auto tool_catalog = std::to_array<ToolSummary>({
    {"append", "Store each line of the input as a record of a topic."},
    {"read", "Print the records of topics, and follow new ones."},
    {"group", "Run workers, and list, describe, reset and delete consumer groups."},
    {"topic", "Create, list, describe, alter and delete topics."},
    {"retain", "Delete the oldest segments, by age or size."},
    {"dump", "Show the structure of any file in a log directory."},
    {"compact", "Keep only the newest record of each key, or erase a key."},
    {"check", "Verify a log directory, and repair it."},
    {"index", "Print, search and rebuild offset and time indexes."},
    {"serve", "Put a log directory on the network, for klog and Kafka's clients."},
    {"replicate", "Keep a copy of a path, a server or a cluster's leaders."},
    {"mirror", "Restore, migrate or replay topics into any other log."},
    {"cluster", "Promote a copy, and look after a cluster."},
});

}  // namespace klog
