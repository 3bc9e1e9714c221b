#pragma once

#include <optional>

#include "libklog/storage/partition/transaction_cache.h"

namespace klog {

/// Whether the producer wrote on a path in the partition's log directory, and has no unfinished transaction
/// there. A slot's state is unfinished from before a transaction's first batch until after its last marker.
/// So a transaction that is open both before and after this has returned true has lost its marker.
bool is_finished_local_writer(const PartitionDirectory& partition, int64_t producer_id);

/// Describes the oldest transaction of `open` as damage if a writer on a path has begun it and nobody will
/// ever end it. `open` is what `cache` has last found in the partition.
std::optional<Damage> find_lost_marker(const PartitionDirectory& partition,
                                       const TransactionCache::Open& open, TransactionCache& cache);

}  // namespace klog
