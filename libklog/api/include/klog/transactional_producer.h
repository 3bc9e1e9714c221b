#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "klog/connection.h"
#include "klog/error.h"
#include "klog/record.h"

namespace klog::v1 {

struct TransactionOptions {
  Connection connection = {};
  /// The transactional id. A producer that is made with it ends the open transaction of the last one, whose
  /// calls then fail with ErrorCode::condition_failed. If it is empty, no other producer has the same id.
  std::string id = {};
  /// After this long a server aborts an open transaction. A path has no timeout.
  std::chrono::milliseconds timeout{60'000};
  // As in ProducerOptions.
  bool create = true;
  std::string compression = "none";
  std::string partitioner = "murmur2";
};

class TransactionalProducerState;

/// Writes to the topics of one log directory or cluster in transactions. All that is sent between two ends of
/// a transaction shows together, or never. For one thread at a time.
///
/// Readers of a partition wait for an open transaction that has written to it, so keep transactions short. A
/// record that its topic refuses does no harm to the others. After any other error, only abort() goes on.
class KLOG_API TransactionalProducer {
 public:
  /// `directory` is a log directory or a URL without a topic: data, tcp://host, kafka://host.
  explicit TransactionalProducer(std::string_view directory, const TransactionOptions& options = {});
  TransactionalProducer(TransactionalProducer&&) noexcept;
  TransactionalProducer& operator=(TransactionalProducer&&) noexcept;
  /// Aborts what has not been committed.
  ~TransactionalProducer();

  /// Adds a record to the transaction, and begins one if none is open.
  void send(std::string_view topic, const Record& record);
  void send_to(std::string_view topic, int32_t partition, const Record& record);
  /// Has the transaction commit the offset after `position` for a group of the same directory or cluster.
  /// Call it for a record that a Consumer of that group has handed over.
  void mark_handled(std::string_view group, const Position& position);

  /// Returns once the transaction is durable. After ErrorCode::in_doubt it counts either whole or not at all,
  /// and after any other error it does not count.
  void commit();
  /// Drops the open transaction, if there is one. After ErrorCode::condition_failed or in_doubt, make a new
  /// producer.
  void abort();

 private:
  std::unique_ptr<TransactionalProducerState> state_;
};

}  // namespace klog::v1
