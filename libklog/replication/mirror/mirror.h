#pragma once

#include <vector>

#include "libklog/client/copy_meter.h"
#include "libklog/replication/copy/source_groups.h"
#include "libklog/replication/mirror/topic_plan.h"

namespace klog {

/// Copies the source's records to the destination exactly once: until the interrupt, or with `once` up to the
/// ends that it finds at the start. If any topic is refused at the start, nothing is written. The problems
/// that stop only a part of the work are left in the context.
void run_mirror(MirrorContext& context, CopyMeter& meter);

struct MirrorPlan {
  std::vector<TopicPlan> topics = {};
  CommitsByGroup groups = {};  ///< The source's commits in those topics.
};

/// Returns what run_mirror() would begin with, and reports the same refusals. It writes nothing.
MirrorPlan plan_mirror(MirrorContext& context);

}  // namespace klog
