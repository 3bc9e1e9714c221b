#pragma once

#include "libklog/client/group_consumer.h"
#include "libklog/client/scan.h"

namespace klog {

/// How often a member flushes its sink, commits, and lets the group rebalance: after a turn, once the
/// interval has passed, and always before it waits.
struct CommitPace {
  int64_t records_per_turn = 1024;  ///< Of one partition, unless they are merged.
  Duration interval{100};
};

/// scan() for a member of a group, which it leaves at the end. It commits only what a flush() of `sink` has
/// covered. Each partition begins at the group's offset, whatever `selection` says. Unless it follows, it
/// ends when its share is read and no partition is without an owner.
int64_t scan_group(GroupConsumer& consumer, const Selection& selection, RecordSink& sink,
                   const WaitLimit& limit = {}, const CommitPace& pace = {});

}  // namespace klog
