#pragma once

#include "libklog/storage/directory/partition_directory.h"
#include "libklog/storage/write_claim.h"

namespace klog {

/// Syncs the records below `offset`, unless that has been done. Returns false if the partition ends before
/// it.
bool make_durable_below(Offset offset, const PartitionDirectory& partition, const WriteClaim& claim,
                        const Notify& notify);

/// Like make_durable_below(), for somebody who changes no file, and so cannot tell the others. A partition on
/// which a sync has failed is an ErrorCode::damaged.
void sync_as_reader(Offset offset, const PartitionDirectory& partition);

}  // namespace klog
