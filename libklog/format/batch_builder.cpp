#include "libklog/format/batch_builder.h"

namespace klog {

void BatchBuilder::clear(std::optional<Timestamp> base_timestamp) {
  bytes_.resize(batch_layout::records);
  count_ = 0;
  last_offset_delta_ = 0;
  base_timestamp_ = base_timestamp;
  max_timestamp_ = no_timestamp;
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
