#pragma once

#include <map>
#include <optional>
#include <vector>

#include "libklog/replication/mirror/mirror_context.h"
#include "libklog/replication/mirror/settings_plan.h"

namespace klog {

struct PartitionPlan {
  int32_t partition = 0;
  Offset first = {};                   ///< Where to begin if no position is stored.
  std::optional<Offset> skip_to = {};  ///< Set if --since leaves out records that the source still has.
  /// What there is to copy now. With --until, a record of an aborted transaction may make it end too early.
  OffsetRange pending = {};
  Offset end = {};  ///< Where a single run ends. It is Offset::max() if damage hides the source's end.
};

/// What a mirror will do with one topic. Making the plan writes nothing.
struct TopicPlan {
  MirrorRoute route = {};  ///< The destination's id is empty until that topic exists.
  TopicFacts facts = {};
  SettingsPlan settings = {};
  std::vector<PartitionPlan> partitions = {};
  std::vector<Error> refusals = {};
  std::optional<Error> failure = {};  ///< Set if the topic could not be examined. Then only its names are.
};

/// Examines both sides. It moves the cursors.
std::vector<TopicPlan> plan_topics(MirrorContext& context, const std::map<std::string, TopicCursors>& topics);

/// Creates or alters the topic at the destination, and completes the plan's route.
void prepare_destination(MirrorContext& context, TopicPlan& plan);

/// The error for a source whose records at `offset` are not those that were copied.
Error diverged_source(const TopicPartition& id, Offset offset);
/// The error for a source whose records from `offset` on may have been at the destination before.
Error ring_of_mirrors(const TopicPartition& id, Offset offset);

}  // namespace klog
