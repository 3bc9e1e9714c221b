#pragma once

#include <mutex>
#include <optional>

#include "libklog/storage/partition/producer_state_manager.h"

namespace klog {

/// What the transaction coordinator has allowed a transactional batch to do.
enum class TransactionPermit {
  none,
  continues,       ///< Join the producer's open transaction.
  begins,          ///< Join it, or begin one.
  begins_at_zero,  ///< The same, in Kafka 4's protocol, where each transaction counts its batches from 0.
};

/// A PartitionWriter that stores each batch of an idempotent producer once, also across restarts and
/// failovers. A partition has at most one: the server's. It need not know the sequence numbers of other
/// writers' producers.
class IdempotentWriter {
 public:
  explicit IdempotentWriter(PartitionWriter writer) : writer_(std::move(writer)) {}

  void configure(const TopicSettings& settings) { writer_.configure(settings); }
  /// As PartitionWriter's. A duplicate, too, is acknowledged only if the fence holds.
  void lead_under(std::optional<Fence> fence);

  /// Stores the batch if the verdict is `fresh`; the judgement then has its offset. The next sync covers a
  /// duplicate too, as whoever stored it first may have been killed before its sync.
  ProducerTable::Judgement append(std::span<char> batch, Timestamp now,
                                  TransactionPermit permit = TransactionPermit::none);
  /// For all but appending.
  PartitionWriter& log() { return writer_; }
  ProducerStateManager& producers() { return producers_; }
  PartitionWriter::WriteGuard lock_for_write() { return writer_.lock_for_write(); }
  bool is_snapshot_due(int64_t after_bytes) const { return producers_.is_snapshot_due(after_bytes); }

  /// As PartitionWriter::sync_all(). It also renews the snapshot once that is `snapshot_after_bytes` behind.
  Offset sync(int64_t snapshot_after_bytes, std::unique_lock<std::mutex>* others_may_append = nullptr) {
    return producers_.sync(writer_, snapshot_after_bytes, others_may_append);
  }

 private:
  ProducerTable::Judgement judge(PartitionWriter::WriteGuard& guard, const Batch& batch, Timestamp now,
                                 TransactionPermit permit) const;

  PartitionWriter writer_;
  std::optional<Fence> fence_;
  ProducerStateManager producers_;
};

}  // namespace klog
