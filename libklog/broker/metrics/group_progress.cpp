#include "libklog/broker/metrics/group_progress.h"

#include <algorithm>
#include <set>

#include "libklog/group/roster.h"

namespace klog {
namespace {

/// A partition of __consumer_offsets that is stuck for longer costs the page only its own groups.
constexpr Duration patience_with_coordinator{5000};

using TopicsByGroup = std::map<std::string, std::set<std::string>>;

/// The topics in which each group has a commit, or which its members read.
TopicsByGroup topics_of_groups(const LogDirectory& directory, const StoredGroups& groups) {
  TopicsByGroup topics;
  for (const auto& [name, group] : groups) {
    std::set<std::string>& read = topics[name];
    for (const auto& [id, commit] : group.offsets) read.insert(id.topic);
    if (group.is_consumer_group()) read.merge(Subscriptions(group.consumer).topics);
    if (!group.metadata || group.metadata->protocol_type != consumer_protocol_type) continue;
    read.merge(Subscriptions(*group.metadata).topics);
  }
  unless_error(ErrorCode::not_permitted, [&] {
    for (const Roster& roster : live_rosters(directory)) {
      for (const Member& member : roster.members) {
        for (const TopicPartition& id : member.wanted) topics[roster.group].insert(id.topic);
      }
    }
  });
  return topics;
}

int64_t lag_behind(const PartitionDirectory& partition, bool is_led_here, LogExtent extent,
                   Offset committed) {
  // A commit beyond the end makes the group start over. But a follower's log may only be behind, and any log
  // may have grown since its extent was taken.
  if (committed > extent.end && is_led_here) {
    best_effort("the earlier extent gives a lag too", [&] {
      extent = find_extent(partition);
      if (committed > extent.end) committed = extent.start;
    });
  }
  return std::max<int64_t>(0, extent.high_watermark - std::max(committed, extent.start));
}

}  // namespace

void show_group_progress(GroupCoordinator& coordinator, const LogDirectory& directory,
                         const PartitionTable& partitions, const Extents& extents, MetricsPage& page) {
  StoredGroups groups = coordinator.await_stored_groups(deadline_after(patience_with_coordinator));
  for (const auto& [name, topics] : topics_of_groups(directory, groups)) {
    const GroupOffsets& offsets = groups[name].offsets;
    for (const auto& [id, commit] : offsets) {
      page.gauge({"group_committed_offset", "The sum over a topic's partitions."},
                 {{"group", name}, {"topic", id.topic}}, std::max(commit.offset, Offset(0)).value);
    }
    for (const std::string& topic : topics) {
      for (auto held = extents.lower_bound({topic, 0}); held != extents.end() && held->first.topic == topic;
           ++held) {
        const auto& [id, extent] = *held;
        const auto commit = offsets.find(id);
        const Offset committed = commit == offsets.end() ? extent.start : commit->second.offset;
        page.gauge({"group_lag_records",
                    "Offsets that a group has yet to read, in the partitions that its coordinator holds."},
                   {{"group", name}, {"topic", topic}},
                   lag_behind(directory.partition(id), partitions.leads(id), extent, committed));
      }
    }
  }
}

}  // namespace klog
