#include "libklog/storage/partition/visible_reader.h"

namespace klog {

VisibleReader::VisibleReader(Partition partition, Isolation isolation, ReadEvents events)
    : isolation_(isolation),
      skips_damage_(events.skipped),
      reader_(std::move(partition), std::move(events)) {}

void VisibleReader::seek(Offset offset) {
  reader_.seek(offset);
  outcomes_.reset();
}

void VisibleReader::rest() {
  reader_.rest();
  outcomes_.reset();
}

std::optional<FetchedBatch> VisibleReader::next() {
  while (const auto fetched = reader_.next()) {
    const Batch& batch = fetched->batch;
    if (!batch.is_transactional() || batch.is_control() || isolation_ == Isolation::uncommitted)
      return fetched;
    if (!outcomes_) outcomes_.emplace(reader_.partition(), skips_damage_);
    const auto outcome = outcomes_->of(batch);
    if (outcome == ControlType::commit) return fetched;
    if (!outcome) {
      reader_.seek(fetched->from);
      break;
    }
  }
  return std::nullopt;
}

}  // namespace klog
