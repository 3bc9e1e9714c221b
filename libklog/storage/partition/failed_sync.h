#pragma once

#include "libklog/storage/partition/partition_access.h"

// After a failed sync the kernel may drop the unwritten pages and report success from then on. So no such
// failure of an active segment may pass unrecorded. Both of these are for the holder of the write lock.

namespace klog {

/// Makes all writers refuse until a repair, if the disk still takes the mark.
void record_failed_sync(PartitionAccess& access);

void sync_or_record_failure(PartitionAccess& access, File& log);

}  // namespace klog
