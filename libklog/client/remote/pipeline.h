#pragma once

#include <deque>
#include <exception>
#include <map>
#include <set>

#include "libklog/client/batch_sink.h"
#include "libklog/client/remote/partition_backoff.h"
#include "libklog/format/batch.h"
#include "libklog/protocol/messages/produce.h"

namespace klog {

class TransactionOwner;

/// An idempotent producer for one topic. It keeps several batches in flight to the leaders, and holds each
/// until it is acknowledged. After a retriable error it sends a partition's batches again, and their sequence
/// numbers keep the server from storing one twice. Once it has thrown, it takes no more batches.
class ProducePipeline {
 public:
  ProducePipeline(Cluster& cluster, std::string topic, Acks acks, Notify notify);

  const std::string& topic() const { return topic_; }
  size_t max_batch_size() const;
  void on_acknowledged(BatchSink::Acknowledge acknowledge) { acknowledge_ = std::move(acknowledge); }
  /// Whether a leader has turned out to lack a batch that was acknowledged.
  bool may_have_lost() const { return may_have_lost_; }
  int64_t stored() const { return stored_; }

  /// From now on, the batches of a partition without a leader wait in memory, up to a bound, while the other
  /// partitions go on. Otherwise each call waits for that partition.
  void let_offline_partitions_wait() { lets_partitions_wait_ = true; }

  /// Returns once the batch has left, or has been put aside until its partition has a leader.
  void send(int32_t partition, Bytes batch);
  /// Runs `sends`, and then sends all the batches that it has passed to send() in as few requests as
  /// possible.
  void gather(const std::function<void()>& sends);
  /// Waits until all batches are acknowledged.
  void drain();
  /// Like drain(), but leaves the batches that are put aside. Returns when to call again, or no_deadline.
  Deadline drain_available();

  /// From now on, batches belong to the open transaction of `producer`.
  void join(TransactionOwner& producer) { transaction_ = &producer; }
  /// Whether every batch since join() has been acknowledged.
  bool has_stored_all() const { return is_empty() && !has_failed_; }
  /// Drops the batches that are not acknowledged, and forgets a failure. It throws no Error.
  void leave_transaction();

 private:
  /// The unacknowledged batches of one partition.
  struct Queue {
    std::deque<ByteBuffer> batches = {};
    size_t sent = 0;  ///< The number of batches at the front that are in flight, all to `leader`.
    /// Answers still to come for batches that followed a failed one. They are ignored.
    size_t stale_answers = 0;
    int32_t leader = -1;
    ProducerFields next = {};  ///< The producer fields for the next batch to be numbered.
    size_t numbered = 0;       ///< The number of batches at the front that carry their producer fields.
    bool is_known = false;     ///< `leader` has stored a batch of this producer.
  };

  /// A Produce request that awaits its answer. It has one batch for each of its partitions.
  struct InFlightProduce {
    std::vector<int32_t> partitions = {};
    int64_t bytes = 0;
  };

  /// The connection to one broker, with the requests in flight on it.
  struct BrokerConnection {
    Channel channel;
    std::deque<InFlightProduce> requests = {};  ///< The oldest first.
    int64_t bytes = 0;
    Deadline heard_at = steady_now();  ///< When the broker last answered, or the wait for it began.
    Deadline check_due = deadline_after(suspicious_silence);
  };

  void run_until(bool (ProducePipeline::*is_done)() const);
  bool has_sent_all() const;
  bool has_drained_available() const;
  bool is_put_aside(int32_t partition) const;
  bool is_empty() const { return busy_.empty(); }

  void send_all();
  static bool may_send(const Queue& queue);
  bool prepare_to_send(int32_t partition, Queue& queue);
  InFlightProduce pack(const BrokerConnection& connection, const std::vector<int32_t>& partitions) const;
  void dispatch(BrokerConnection& connection, InFlightProduce in_flight);
  void number_next(int32_t partition, Queue& queue);
  void send_in_transaction(BrokerLink& link, ProduceRequest request) const;
  static void await_answers(BrokerConnection& connection, Deadline limit);

  void receive_all(std::vector<pollfd>& descriptors, Deadline& deadline);
  bool poll_connection(int32_t broker, BrokerConnection& connection);
  bool receive(BrokerConnection& connection);
  void complete_batch(int32_t partition, const ProduceResponse::Partition& answer);
  void fail_batch(int32_t partition, const ProduceResponse::Partition& answer);
  void drop_connection(int32_t broker, const RetriableError& error);

  Cluster& cluster_;
  std::string topic_;
  Acks acks_;
  Notify notify_;
  int64_t request_limit_;
  BatchSink::Acknowledge acknowledge_;
  std::optional<ProducerFields> producer_;
  TransactionOwner* transaction_ = nullptr;  ///< It numbers the batches in place of producer_.
  std::map<int32_t, Queue> queues_;
  std::set<int32_t> busy_;  ///< The partitions that have batches.
  PartitionBackoff<int32_t> backoff_;
  std::map<int32_t, BrokerConnection> connections_;
  int64_t stored_ = 0;
  size_t queued_bytes_ = 0;  ///< The size of all unacknowledged batches.
  bool lets_partitions_wait_ = false;
  /// A partition's final error. It is thrown when the other partitions have their answers.
  std::exception_ptr final_error_;
  bool is_gathering_ = false;
  bool may_have_lost_ = false;
  bool has_failed_ = false;
};

}  // namespace klog
