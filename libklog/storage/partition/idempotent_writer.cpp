#include "libklog/storage/partition/idempotent_writer.h"

namespace klog {
namespace {

/// Whether the batch fits its producer's transaction, or the lack of one. A transaction that an earlier epoch
/// has left open takes no batch, or the next commit would count for it too.
bool fits_transaction(const Batch& batch, const ProducerSnapshotEntry* known, TransactionPermit permit) {
  const bool is_open = known != nullptr && known->open_transaction;
  if (!batch.is_transactional()) return !is_open;
  if (permit == TransactionPermit::none) return false;
  return is_open ? known->epoch == batch.producer().epoch : permit != TransactionPermit::continues;
}

/// For a transactional producer of which the ProducerTable has no batch.
bool fits_sequence(const ProducerFields& sent, const ProducerSnapshotEntry* known, TransactionPermit permit) {
  if (known == nullptr) return permit != TransactionPermit::begins_at_zero || sent.base_sequence == 0;
  const int64_t next = known->epoch == sent.epoch ? (int64_t{known->last_sequence} + 1) & INT32_MAX : 0;
  return sent.base_sequence == next;
}

}  // namespace

void IdempotentWriter::lead_under(std::optional<Fence> fence) {
  if (fence == fence_) return;
  producers_.forget();  // In between, the partition may have been a follower.
  fence_ = fence;
  writer_.lead_under(std::move(fence));
}

ProducerTable::Judgement IdempotentWriter::append(std::span<char> batch, Timestamp now,
                                                  TransactionPermit permit) {
  const Batch view = BatchEditor(batch).view();
  PartitionWriter::WriteGuard guard =
      is_sequenced(view) ? producers_.lock_for_write(writer_, now) : writer_.lock_for_write();
  guard.check_fence();
  ProducerTable::Judgement judgement;
  if (view.producer().id >= 0) judgement = judge(guard, view, now, permit);
  if (judgement.verdict == ProducerTable::Verdict::duplicate) guard.owe_sync();
  if (judgement.verdict != ProducerTable::Verdict::fresh) return judgement;
  judgement.base_offset = guard.append(batch).start;
  producers_.add(view, now);
  return judgement;
}

ProducerTable::Judgement IdempotentWriter::judge(PartitionWriter::WriteGuard& guard, const Batch& batch,
                                                 Timestamp now, TransactionPermit permit) const {
  using enum ProducerTable::Verdict;
  const ProducerFields sent = batch.producer();
  // Only the partition's transactions know the epochs that markers have raised.
  const bool asks_transactions = batch.is_transactional() || guard.state().has_transactions;
  const ProducerSnapshotEntry* known = asks_transactions ? guard.transactions().find(sent.id) : nullptr;
  if (known != nullptr && sent.epoch < known->epoch) return {old_epoch};
  const ProducerTable::Judgement judgement =
      is_sequenced(batch) ? producers_.table().judge(batch, now) : ProducerTable::Judgement();
  if (judgement.verdict == duplicate || judgement.verdict == old_epoch) return judgement;
  if (!fits_transaction(batch, known, permit)) return {outside_transaction};
  if (batch.is_transactional() && is_sequenced(batch) && !producers_.table().knows(sent.id, now) &&
      !fits_sequence(sent, known, permit))
    return {out_of_order};
  return judgement;
}

}  // namespace klog
