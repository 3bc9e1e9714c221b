#pragma once

#include <optional>
#include <set>

#include "libklog/format/control_record.h"
#include "libklog/storage/partition/writer_slots.h"
#include "libklog/storage/transaction/transaction_log.h"

namespace klog {

/// The coordinator of one writer on a path. It holds a slot of the log directory for as long as it lives, and
/// keeps the state of the writer's transactions in __transaction_state, as a Kafka broker would. For one
/// thread.
///
/// A transaction is add_partitions(), the caller's batches and their sync, decide_commit(), sync_decision(),
/// the caller's markers and their sync, and complete(). If one of these calls fails, destroy the object: to
/// all others the writer is then dead, and they take the outcome from what it has stored.
///
/// An operator may abort the open transaction from outside. Adding partitions or deciding to commit is then
/// an ErrorCode::condition_failed.
class LocalCoordinator {
 public:
  /// Takes the lowest slot that is free, and ends the transaction that its last writer has left.
  LocalCoordinator(LogDirectory directory, const WriteClaim& claim, const Notify& notify);
  LocalCoordinator(const LocalCoordinator&) = delete;
  LocalCoordinator& operator=(const LocalCoordinator&) = delete;
  ~LocalCoordinator();

  /// No other writer has had this id, so its epoch is always 0.
  int64_t producer_id() const { return state_.producer_id; }
  TransactionMarker commit_marker() const;

  bool has_open_transaction() const { return state_.status != TransactionStatus::empty; }
  /// Whether the open transaction may write to the partition.
  bool has_partition(const TopicPartition& id) const { return state_.partitions.contains(id); }
  /// Durably adds partitions to the transaction, and opens it if none is open. It need not write to them.
  void add_partitions(const std::set<TopicPartition>& partitions);

  /// Stores the decision to commit the batches in `written`, which are durable. If it throws, the decision is
  /// not stored.
  void decide_commit(std::set<TopicPartition> written);
  /// Makes the decision durable. If it throws, the decision may or may not last.
  void sync_decision() { log_->sync(); }
  /// Call it once the commit markers are durable.
  void complete();
  /// Ends the open transaction, if there is one, and writes its abort markers. Begin no other afterwards: an
  /// operator's abort marker may still be on its way.
  void abort();

 private:
  bool try_slot(WriterSlot slot, const WriteClaim& claim, const Notify& notify,
                std::optional<Error>& failure);
  void check_owns_slot();
  void append_unless_aborted(const TransactionState& state);

  LogDirectory directory_;
  std::unique_ptr<File> slot_locks_;
  std::optional<FileLock> ownership_;
  WriterSlot slot_ = 0;
  std::optional<TransactionLog> log_;
  std::optional<WriterSlots> slots_;
  std::optional<FileLock> alive_;
  TransactionState state_;
};

}  // namespace klog
