#include "libklog/format/batch_slice.h"

namespace klog {

std::optional<Batch> BatchSlicer::slice(const Batch& batch, const std::function<bool(const Record&)>& keeps) {
  builder_.clear(batch.delete_horizon());
  Offset first;
  bool is_whole = true;
  decoder_.open(batch);
  for (Record record; decoder_.next(record);) {
    if (!keeps(record)) {
      is_whole = false;
      continue;
    }
    if (builder_.empty()) first = record.offset;
    builder_.add_at(static_cast<int32_t>(record.offset - first), record);
  }
  if (builder_.empty()) return std::nullopt;
  if (is_whole) return batch;

  ProducerFields producer = batch.producer();
  if (producer.base_sequence >= 0) {
    const int64_t sequence = producer.base_sequence + (first - batch.base_offset());
    producer.base_sequence = static_cast<int32_t>(sequence & INT32_MAX);  // Sequence numbers wrap.
  }
  BatchEditor editor(builder_.finish({batch.codec()}, compressed_));
  editor.set_attributes(editor.view().attributes() | (batch.attributes() & ~batch_attribute::codec_mask));
  editor.set_base_offset(first);
  editor.set_leader_epoch(batch.leader_epoch());
  editor.set_producer(producer);
  editor.seal();
  return editor.view();
}

}  // namespace klog
