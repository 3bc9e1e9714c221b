#pragma once

#include "libklog/coordinator/transactions/transaction_coordinator.h"

namespace klog {

/// Aborts the *orphans* in the partitions that this broker leads: open transactions that no coordinator
/// knows, and that would hold readers back for ever. Only a loss leaves one, as when a forced election drops
/// a marker or a coordinator's record.
///
/// A transaction is stored by its coordinator before its first batch, and until after its markers. So one
/// that is open before and after all coordinators have denied it is an orphan. Producers that Kafka has named
/// are left alone, since their coordinator may be elsewhere.
///
/// Call stop(), and then stop the queues, before destroying it.
class OrphanCheck {
 public:
  struct Parts {
    ServerQueues& queues;
    MetadataCache& metadata;
    MetadataStore& store;
    PartitionTable& partitions;
    TransactionCoordinator& own;
    PeerRequests& peers;
    Notify log;
  };

  OrphanCheck(Parts parts, Duration interval)
      : parts_(std::move(parts)), interval_(std::max(interval, Duration(10))) {}

  /// The first check comes after one interval.
  void start() { schedule(); }
  void stop() { is_stopped_ = true; }
  void show(MetricsPage& page) const;

 private:
  struct Suspect {
    std::weak_ptr<Partition> partition;
    ProducerSnapshotEntry producer;
  };
  using Suspects = std::map<ProducerInPartition, Suspect>;
  struct Round;

  void schedule();
  void look_at_next_partitions(const std::shared_ptr<Round>& round);
  void ask_coordinators(const std::shared_ptr<Round>& round);
  void abort_all(const Suspects& orphans);

  const Parts parts_;
  const Duration interval_;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<int64_t> aborted_ = 0;
};

}  // namespace klog
