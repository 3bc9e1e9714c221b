#include "libklog/format/batch_builder.h"

namespace klog {

void BatchBuilder::clear(std::optional<Timestamp> base_timestamp) {
  bytes_.resize(batch_layout::records);
  count_ = 0;
  last_offset_delta_ = 0;
  base_timestamp_ = base_timestamp;
  max_timestamp_ = no_timestamp;
}

size_t BatchBuilder::add_values(size_t max_bytes, const Record& model, std::span<const Bytes> values) {
  const int64_t timestamp_delta = delta_between(*base_timestamp_, model.timestamp);
  const size_t shared_size = 1 + varint_size(timestamp_delta) + field_size(model.key) +
                             varint_size(model.headers.count) + model.headers.encoded.size();
  const Record shared = model;  // A local can stay in registers while bytes are written.
  int32_t count = count_;
  for (const Bytes value : values) {
    const size_t body = shared_size + varint_size(count) + with_length(value.size());
    const size_t total = with_length(body);
    if (bytes_.size() + total > max_bytes) break;
    store_record(bytes_.room(total), body, timestamp_delta, count++, shared.key, value, shared.headers);
    bytes_.commit(total);
  }
  if (count > count_) {
    last_offset_delta_ = count - 1;
    max_timestamp_ = std::max(max_timestamp_, model.timestamp);
  }
  const size_t added = count - count_;
  count_ = count;
  return added;
}

std::span<char> BatchBuilder::finish(const Compression& compression, ByteBuffer& scratch) {
  std::span<char> finished = bytes_.span();
  if (compression.codec != Codec::none) {
    scratch.resize(batch_layout::records);
    compress(compression, bytes_.view().substr(batch_layout::records), scratch);
    finished = scratch.span();
  }
  BatchEditor header(finished);
  header.set_base_offset(Offset(0));
  header.set_leader_epoch(LeaderEpoch(-1));
  header.set_attributes(static_cast<int>(compression.codec));
  header.set_last_offset_delta(last_offset_delta_);
  header.set_base_timestamp(base_timestamp_.value_or(no_timestamp));
  header.set_max_timestamp(max_timestamp_);
  header.set_producer({});
  header.set_record_count(count_);
  header.seal();
  return finished;
}

}  // namespace klog
