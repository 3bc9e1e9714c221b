#pragma once

#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// Makes every commit in the directory durable. Whoever finds nothing left to change must still call it, as
/// the change may be that of a run which was killed before its sync.
void sync_all_offsets(const LogDirectory& directory, const Notify& notify);

}  // namespace klog
