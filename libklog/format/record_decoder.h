#pragma once

#include <cstdint>
#include <optional>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/byte_reader.h"
#include "libklog/format/batch.h"
#include "libklog/format/legacy_messages.h"
#include "libklog/format/record.h"

namespace klog {

/// Walks through the records of one batch after another, in any format and codec. Records that contradict
/// their batch are an ErrorCode::damaged; the caller knows the file and the position, and adds them.
class RecordDecoder {
 public:
  /// The bytes of `batch` must stay until the last record has been used.
  void open(const Batch& batch);

  /// False after the last record. `record` is valid until the next open().
  [[gnu::always_inline]] bool next(Record& record) {
    if (remaining_ <= 0) [[unlikely]] {
      return next_after_v2(record);
    }
    --remaining_;
    ByteReader body(records_.bytes(records_.varint()));
    body.get<int8_t>();  // Attributes: none is defined.
    const uint64_t timestamp_delta = body.varint();
    record.timestamp =
        append_time_.value_or(from_epoch_ms(static_cast<int64_t>(base_timestamp_ms_ + timestamp_delta)));
    const int64_t offset_delta = body.varint();
    if (offset_delta <= previous_delta_ || offset_delta > last_delta_) [[unlikely]] {
      fail(ErrorCode::damaged, "the offsets of the batch's records are out of order");
    }
    previous_delta_ = offset_delta;
    record.offset = base_offset_ + offset_delta;
    record.key = body.nullable_bytes(body.varint());
    record.value = body.nullable_bytes(body.varint());
    const int64_t header_count = body.varint();
    record.headers = {static_cast<int32_t>(header_count), body.rest()};
    if (header_count != 0 || !body.empty()) check_headers(header_count, body.rest());
    return true;
  }

 private:
  bool next_after_v2(Record& record);
  static void check_headers(int64_t count, Bytes encoded);

  ByteBuffer inflated_;
  std::optional<LegacyMessages> legacy_;
  ByteReader records_;
  int32_t remaining_ = 0;
  Offset base_offset_;
  int64_t previous_delta_ = -1;
  int64_t last_delta_ = 0;
  int64_t base_timestamp_ms_ = 0;
  std::optional<Timestamp> append_time_;
};

}  // namespace klog
