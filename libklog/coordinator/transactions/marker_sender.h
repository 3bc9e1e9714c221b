#pragma once

#include "libklog/base/tasks/server_queues.h"
#include "libklog/coordinator/peers/peer_requests.h"
#include "libklog/coordinator/transactions/completion.h"
#include "libklog/coordinator/transactions/marker_writer.h"
#include "libklog/metadata/store/metadata_store.h"

namespace klog {

/// Takes the markers of decided transactions to the leaders of their partitions, and tries again for as long
/// as it takes. Any thread may call it. Stop the queues before destroying it.
class MarkerSender {
 public:
  MarkerSender(ServerQueues& queues, MetadataCache& metadata, MetadataStore& store, MarkerWriter& writer,
               PeerRequests& peers, Notify log)
      : queues_(queues),
        metadata_(metadata),
        store_(store),
        writer_(writer),
        peers_(peers),
        log_(std::move(log)) {}

  /// Calls `done` when all markers are durable, or when the completion has been abandoned. `id` is the
  /// transactional id, for the log.
  void send(std::string id, std::shared_ptr<Completion> completion, std::function<void()> done);

 private:
  struct Delivery;
  using Requests = std::map<BrokerId, WriteMarkersRequest>;

  void begin_round(const std::shared_ptr<Delivery>& delivery, bool has_caught_up);
  Requests plan_round(Delivery& delivery, bool has_caught_up);
  void end_round(const std::shared_ptr<Delivery>& delivery, const std::vector<WriteMarkersResponse>& answers);

  ServerQueues& queues_;
  MetadataCache& metadata_;
  MetadataStore& store_;
  MarkerWriter& writer_;
  PeerRequests& peers_;
  const Notify log_;
  std::atomic<int64_t> attempts_ = 0;
};

}  // namespace klog
