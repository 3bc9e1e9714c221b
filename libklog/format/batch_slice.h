#pragma once

#include <functional>
#include <optional>

#include "libklog/format/batch_builder.h"
#include "libklog/format/record_decoder.h"

namespace klog {

/// Makes a batch of some of the records of another. They keep their offsets, and the batch its codec, its
/// producer and its epoch. The result is in format v2, whatever the original's.
class BatchSlicer {
 public:
  /// Asks `keeps` about each record in order. Returns `batch` itself if all are kept, and nothing if none is.
  /// The result is valid until the next call. Records that cannot be decoded are an ErrorCode::damaged.
  std::optional<Batch> slice(const Batch& batch, const std::function<bool(const Record&)>& keeps);

 private:
  RecordDecoder decoder_;
  BatchBuilder builder_;
  ByteBuffer compressed_;
};

}  // namespace klog
