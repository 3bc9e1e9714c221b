#include "libklog/storage/partition/transaction_outcomes.h"

namespace klog {

TransactionOutcomes::TransactionOutcomes(const PartitionDirectory& partition, bool skip_damage)
    : ahead_(partition, skip_damage ? ReadEvents{.skipped = [](const Damage&) {}} : ReadEvents{}) {}

std::optional<TransactionOutcomes::Marker> TransactionOutcomes::marker_of(const Batch& batch) {
  constexpr int64_t offsets_worth_a_seek = 1000;
  const Offset offset = batch.base_offset();
  const bool has_gone_back = offset < std::exchange(last_asked_, offset);
  if (has_gone_back || ahead_.position() <= offset) markers_.clear();
  if (has_gone_back || ahead_.position() == Offset(0) || offset - ahead_.position() > offsets_worth_a_seek)
    ahead_.seek(offset);

  std::deque<Marker>& markers = markers_[batch.producer().id];
  do {
    while (!markers.empty() && markers.front().offset < offset) markers.pop_front();
    if (!markers.empty()) return markers.front();
  } while (read_next_marker());
  return std::nullopt;
}

bool TransactionOutcomes::read_next_marker() {
  while (const auto fetched = ahead_.next()) {
    const Batch& batch = fetched->batch;
    if (!batch.is_control() || !batch.is_transactional()) continue;
    try {
      decoder_.open(batch);
      Record record;
      // Compaction empties a marker once its transaction's records are gone.
      const ControlType type = decoder_.next(record) ? control_type(record) : ControlType::commit;
      markers_[batch.producer().id].push_back({batch.base_offset(), type});
    } catch (const Error& error) {
      ahead_.as_damage(batch, error.what()).raise();
    }
    return true;
  }
  return false;
}

}  // namespace klog
