#pragma once

#include "libklog/format/batch_builder.h"

namespace klog {

/// Seals the records in `kept` as what is left of `original`, with its producer, epoch and attributes. The
/// result spans `offsets`, from whose start the deltas in `kept` count. With `has_horizon`, the base
/// timestamp of `kept` is a delete horizon. A v0 or v1 message becomes a v2 batch, as only that can be empty
/// or hold a horizon. The result lies in `kept` or in `scratch`.
Batch seal_thinned_batch(const Batch& original, BatchBuilder& kept, OffsetRange offsets, bool has_horizon,
                         ByteBuffer& scratch);

}  // namespace klog
