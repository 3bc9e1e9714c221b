#pragma once

#include <deque>
#include <map>
#include <set>

#include "libklog/client/batch_sink.h"
#include "libklog/client/remote/cluster.h"
#include "libklog/format/batch.h"
#include "libklog/protocol/messages/produce.h"

namespace klog {

/// Keeps several batches of one topic on their way to the leaders, and each until it is acknowledged. After a
/// setback it sends them again, and their sequence numbers keep the server from storing one twice. Once it
/// has thrown, it takes no more.
class ProducePipeline {
 public:
  ProducePipeline(Cluster& cluster, std::string topic, Acks acks);

  size_t max_batch_size() const;
  void on_acknowledged(BatchSink::Acknowledge acknowledge) { acknowledge_ = std::move(acknowledge); }
  int64_t stored() const { return stored_; }

  /// Returns once the batch has left.
  void send(int32_t partition, Bytes batch);
  /// Returns once all are acknowledged.
  void drain();

 private:
  /// The unacknowledged batches of one partition.
  struct Queue {
    std::deque<ByteBuffer> batches = {};
    size_t sent = 0;  ///< So many of the first are on their way, all to `leader`.
    int32_t leader = -1;
    ProducerFields next = {};  ///< For the next batch to be numbered.
    size_t numbered = 0;       ///< So many of the first carry their producer fields.
    bool is_known = false;     ///< The server has stored a batch of this producer.
    bool is_refused = false;   ///< What still comes back for it means nothing.
  };

  /// The requests on their way to one broker.
  struct Lane {
    BrokerLink link;
    std::deque<std::pair<int32_t, int64_t>> requests = {};  ///< Partitions and sizes, the oldest first.
    int64_t bytes = 0;
  };

  void run_until(bool (ProducePipeline::*is_done)() const);
  bool has_sent_all() const;
  bool is_empty() const { return busy_.empty(); }
  void advance(bool (ProducePipeline::*is_done)() const);
  void send_from(int32_t partition, Queue& queue);
  void number_next(Queue& queue);
  bool receive(Lane& lane);
  void conclude(int32_t partition, const ProduceResponse::Partition& answer);
  void rewind();

  Cluster& cluster_;
  std::string topic_;
  Acks acks_;
  int64_t request_limit_;
  BatchSink::Acknowledge acknowledge_;
  std::optional<ProducerFields> producer_;
  std::map<int32_t, Queue> queues_;
  std::set<int32_t> busy_;  ///< The partitions that have batches.
  std::map<int32_t, Lane> lanes_;
  int64_t stored_ = 0;
  std::optional<std::string> refusal_;  ///< It is thrown when the other partitions have their answers.
  bool has_failed_ = false;
};

}  // namespace klog
