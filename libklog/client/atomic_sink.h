#pragma once

#include <memory>
#include <optional>

#include "libklog/client/batch_sink.h"

namespace klog {

/// Makes a sink that stores all its batches in one transaction, which finish() commits, or none of them. Its
/// stored() is 0 until then, but it may acknowledge batches earlier. Its memory does not grow with the input.
///
/// The batches wait in a temporary file until finish(), so that slow input neither holds readers back nor
/// meets a server's timeout. The caller passes `file_bytes` if all input comes from regular files of that
/// size. Then batches that come fast go straight into the transaction, which saves writing them twice.
///
/// Once `options.interrupt` is readable, finish() aborts. It may throw a TransactionInDoubt.
std::unique_ptr<BatchSink> make_atomic_sink(FileSystem& fs, const Target& target, const SinkOptions& options,
                                            std::optional<int64_t> file_bytes);

}  // namespace klog
