#include "libklog/format/thinned_batch.h"

namespace klog {

Batch seal_thinned_batch(const Batch& original, BatchBuilder& kept, OffsetRange offsets, bool has_horizon,
                         ByteBuffer& scratch) {
  const bool is_empty = kept.empty();
  if (is_empty) kept.clear();
  BatchEditor editor(kept.finish({is_empty ? Codec::none : original.codec()}, scratch));
  const int inherited = original.attributes() & (batch_attribute::log_append_time |
                                                 batch_attribute::transactional | batch_attribute::control);
  const int dated = has_horizon && !is_empty ? batch_attribute::delete_horizon : 0;
  editor.set_attributes(editor.view().attributes() | inherited | dated);
  editor.set_base_offset(offsets.start);
  editor.set_last_offset_delta(static_cast<int32_t>(offsets.end - offsets.start - 1));
  editor.set_leader_epoch(original.leader_epoch());
  editor.set_producer(original.producer());
  if (is_empty || original.has_log_append_time()) editor.set_max_timestamp(original.max_timestamp());
  editor.seal();
  return editor.view();
}

}  // namespace klog
