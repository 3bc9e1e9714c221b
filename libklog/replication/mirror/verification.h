#pragma once

#include "libklog/client/copy_meter.h"
#include "libklog/replication/mirror/mirror_context.h"

namespace klog {

/// Compares each committed record of the source with its copy, and returns how many it has compared. The
/// first difference is an ErrorCode::damaged. It writes nothing.
///
/// Where the destination has a position, its map tells which records belong together. A copy that
/// klog-replicate has made is compared offset by offset. Any other two logs must hold the same records in the
/// same order.
int64_t verify_mirror(MirrorContext& context, CopyMeter& meter);

}  // namespace klog
