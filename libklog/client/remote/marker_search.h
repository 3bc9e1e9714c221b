#pragma once

#include <map>

#include "libklog/client/remote/cluster.h"

namespace klog {

/// Reads from the log how a transaction has ended, which its coordinator forgets once the id is used again.
/// `offsets` has, for some of its partitions, the first offset of one of its batches. The producer's next
/// marker after that batch is the transaction's, and the search waits for it.
///
/// Returns whether the transaction has committed, or nothing if no partition can tell, because it may not be
/// read or has lost that part of its log.
std::optional<bool> has_committed(Cluster& cluster, int64_t producer_id,
                                  const std::map<TopicPartition, Offset>& offsets);

}  // namespace klog
