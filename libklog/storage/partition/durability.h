#pragma once

#include "libklog/storage/partition/partition.h"
#include "libklog/storage/write_claim.h"

namespace klog {

/// Syncs the records below `offset`, unless that has been done. Returns false if the partition ends before
/// it.
bool make_durable_below(Offset offset, const Partition& partition, const WriteClaim& claim,
                        const Notify& notify);

}  // namespace klog
