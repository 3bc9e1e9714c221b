#pragma once

#include <memory>

#include "libklog/client/batch_sink.h"
#include "libklog/client/staged_batches.h"

namespace klog {

/// Makes a sink that tells of the topic as `real` does, but adds each batch to `staged` instead of writing
/// it. So a Producer can check, partition and seal records before a transaction opens. Both must outlive the
/// sink. `has_markers` says that the batches will be written in transactions.
std::unique_ptr<BatchSink> make_staging_sink(BatchSink& real, StagedBatches& staged, bool has_markers);

}  // namespace klog
