#pragma once

#include "libklog/client/scan.h"

namespace klog {

/// Delivers a long range faster: while this thread reads one stretch of it, a second one reads and renders
/// the next. That one judges nothing. It stops at whatever is not a plain record, and `stream` then meets it.
///
/// `stream` must select every record of its range. It is left before the rest, which may be all of them.
/// Returns how many records it has delivered.
int64_t deliver_in_tandem(RecordStream& stream, RenderingSink& sink);

}  // namespace klog
