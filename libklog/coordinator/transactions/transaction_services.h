#pragma once

#include "libklog/coordinator/transactions/coordinator_client.h"
#include "libklog/coordinator/transactions/orphan_check.h"

namespace klog {

/// All that a server runs for transactions, as a coordinator and as a leader of partitions. Call stop(), and
/// then stop the queues, before destroying it.
struct TransactionServices {
  TransactionServices(const LogDirectory& directory, ServerQueues& queues, MetadataCache& metadata,
                      MetadataStore& store, PartitionTable& partitions, ConnectToPeer connect,
                      const Notify& log, const TransactionLimits& limits)
      : peers(queues.disk, metadata, std::move(connect), log),
        marker_writer(metadata, partitions, log),
        marker_sender(queues, metadata, store, marker_writer, peers, log),
        coordinator({directory, queues, metadata, store, partitions, marker_sender, log}, limits),
        membership(queues.requests, metadata, coordinator, peers, log),
        orphans({queues, metadata, store, partitions, coordinator, peers, log},
                limits.orphan_check_interval) {}

  /// A cluster's node must not lead anything yet.
  void start() {
    coordinator.start();
    orphans.start();
  }

  void stop() {
    orphans.stop();
    peers.stop();
  }

  void show(MetricsPage& page) const {
    coordinator.show(page);
    orphans.show(page);
  }

  PeerRequests peers;
  MarkerWriter marker_writer;
  MarkerSender marker_sender;
  TransactionCoordinator coordinator;
  CoordinatorClient membership;
  OrphanCheck orphans;
};

}  // namespace klog
