#pragma once

#include "libklog/client/group_scan.h"
#include "tools/shared/output/output.h"

namespace klog {

/// scan_group() to standard output, which commits only what is safe there: what a file has on the disk, and
/// what the reader of a pipe has taken. `printer` formats into `output`.
void print_as_member(GroupConsumer& consumer, const Selection& selection, RecordSink& printer, Output& output,
                     const WaitLimit& limit);

}  // namespace klog
