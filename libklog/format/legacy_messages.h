#pragma once

#include <optional>

#include "libklog/base/byte_buffer.h"
#include "libklog/format/batch.h"
#include "libklog/format/record.h"

namespace klog {

/// The records in a v0 or v1 message: itself, or the message set that it wraps. RecordDecoder uses it.
class LegacyMessages {
 public:
  /// A wrapper is inflated into `inflated`, and all that it wraps is checked.
  LegacyMessages(const Batch& outer, ByteBuffer& inflated);

  bool next(Record& record);

 private:
  Bytes rest_;
  int64_t offset_shift_ = 0;
  std::optional<Timestamp> append_time_;
};

}  // namespace klog
