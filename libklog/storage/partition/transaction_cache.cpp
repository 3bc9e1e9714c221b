#include "libklog/storage/partition/transaction_cache.h"

#include "libklog/storage/partition/log_bounds.h"

namespace klog {

TransactionCache::Open TransactionCache::catch_up(const PartitionDirectory& partition) {
  const std::lock_guard guard(mutex_);
  catch_up_locked(partition);
  return {open_->position(), open_->first_offset(), open_->damage_after_first(),
          open_->transactions().open()};
}

ProducerSnapshot TransactionCache::producers(const PartitionDirectory& partition) {
  const std::lock_guard guard(mutex_);
  catch_up_locked(partition);
  return open_->transactions().snapshot(wall_clock());
}

void TransactionCache::catch_up_locked(const PartitionDirectory& partition) {
  // It comes back only after a success, as a reader that has failed may have missed a batch.
  auto open = open_ ? std::move(open_) : std::make_unique<OpenTransactions>(partition);
  open->catch_up();
  open->rest();
  open_ = std::move(open);
}

void TransactionCache::note_appended(const Batch& batch) {
  const std::unique_lock guard(mutex_, std::try_to_lock);
  if (guard && open_ && open_->position() == batch.base_offset()) open_->add(batch);
}

std::optional<Offset> TransactionCache::last_stable_offset(Offset high_watermark, Offset end) {
  const std::unique_lock guard(mutex_, std::try_to_lock);
  if (!guard || !open_ || open_->position() < end) return std::nullopt;
  open_->note_committed_below(high_watermark);
  return std::min(high_watermark, open_->first_offset().value_or(high_watermark));
}

Offset TransactionCache::committed_run_from(Offset from) {
  const std::lock_guard guard(mutex_);
  return open_ ? open_->committed_run_from(from) : from;
}

void TransactionCache::forget_if_outdated(const PartitionDirectory& partition, OffsetRange log) {
  const int64_t generation = partition.state().generation;
  const FileId directory = partition.fs().info(partition.directory()).value_or(FileInfo()).id;
  const std::lock_guard guard(mutex_);
  const bool is_other_log = generation != generation_ || directory != directory_;
  generation_ = generation;
  directory_ = directory;
  // Kafka cuts its log without raising the generation.
  const bool is_cut =
      open_ && open_->position() > log.end && open_->position() > find_log_end(partition).offset;
  if (is_other_log || is_cut) ended_.clear();
  if (is_other_log || is_cut || (open_ && open_->first_offset().value_or(log.start) < log.start))
    open_.reset();
}

std::optional<ControlType> TransactionCache::outcome_of(const Batch& batch) {
  const std::lock_guard guard(mutex_);
  if (const auto recent = open_ ? open_->outcome_of(batch) : std::nullopt) return recent;
  const auto found = ended_.lower_bound({batch.producer().id, batch.base_offset()});
  if (found == ended_.end() || found->first.first != batch.producer().id ||
      found->second.from > batch.base_offset())
    return std::nullopt;
  return found->second.outcome;
}

void TransactionCache::remember(const Batch& batch, Offset marker, ControlType outcome) {
  // Forgetting costs each transaction that is being read one more search for its marker.
  constexpr size_t max_ended = 1024;
  const std::lock_guard guard(mutex_);
  if (ended_.size() == max_ended) ended_.clear();
  ended_[{batch.producer().id, marker}] = {batch.base_offset(), outcome};
}

}  // namespace klog
