#include "libklog/format/record_decoder.h"

namespace klog {

void RecordDecoder::open(const Batch& batch) {
  inflated_.clear();
  legacy_.reset();
  records_ = {};
  remaining_ = 0;
  if (batch.is_legacy()) {
    legacy_.emplace(batch, inflated_);
    return;
  }
  const int32_t count = *batch.record_count();
  if (count < 0) fail(ErrorCode::damaged, "the batch claims {} records", count);
  Bytes records = batch.bytes().substr(batch_layout::records);
  if (batch.codec() != Codec::none && !records.empty()) {
    decompress(batch.codec(), records, inflated_);
    records = inflated_.view();
  }
  records_ = ByteReader(records);
  remaining_ = count;
  base_offset_ = batch.base_offset();
  previous_delta_ = -1;
  last_delta_ = batch.last_offset() - batch.base_offset();
  base_timestamp_ms_ = epoch_ms(batch.base_timestamp());
  append_time_ = batch.has_log_append_time() ? std::optional(batch.max_timestamp()) : std::nullopt;
}

bool RecordDecoder::next_after_v2(Record& record) {
  if (legacy_) return legacy_->next(record);
  if (!records_.empty())
    fail(ErrorCode::damaged, "{} bytes follow the batch's last record", records_.remaining());
  return false;
}

void RecordDecoder::check_headers(int64_t count, Bytes encoded) {
  ByteReader reader(encoded);
  for (int64_t i = 0; i < count; ++i) {
    reader.bytes(reader.varint());
    reader.nullable_bytes(reader.varint());
  }
  if (count < 0 || !reader.empty()) fail(ErrorCode::damaged, "a record's headers do not fill its length");
}

}  // namespace klog
