#pragma once

#include "libklog/group/classic/classic_group.h"
#include "libklog/group/consumer/stored_consumer_group.h"
#include "libklog/group/consumer/topic_source.h"

// How a group with members changes from one protocol to the other. Each member keeps its id, its partitions
// and its generation, so it goes on reading and committing.

namespace klog {

/// A group that cannot change is an ErrorCode::unsupported, whose message says why.
StoredConsumerGroup as_consumer_group(const ClassicGroup& classic, TopicSource& source);

/// For a group whose members are all classic. It has no leader, so a ClassicGroup that goes on from it begins
/// with a rebalance.
GroupMetadata as_classic_group(const StoredConsumerGroup& group, TopicSource& source);

}  // namespace klog
