#pragma once

#include <string>

#include "libklog/base/types.h"
#include "libklog/base/waiting.h"
#include "libklog/coordinator/runtime/reply.h"

namespace klog {

/// A producer's claim that its open transaction has a partition.
struct TransactionWrite {
  std::string transactional_id;
  int64_t producer_id = -1;
  int16_t epoch = -1;
  TopicPartition partition;
  /// In Kafka 4's protocol (Produce 12, TxnOffsetCommit 5), the write adds its partition. In the older one,
  /// the client has added it, and that is only verified.
  bool adds_partition = false;
};

/// What a partition's leader asks the transaction coordinator, on whichever broker that runs, before a
/// transaction's first write to the partition. Any thread may call it, and it does not wait.
class TransactionMembership {
 public:
  virtual ~TransactionMembership() = default;

  /// Without an error, the coordinator has durably stored the partition in the producer's open transaction,
  /// and so will send it a marker. It tries again until the deadline while a coordinator is out of reach, or
  /// while the last transaction of a write that adds its partition is still ending. The errors are:
  /// - invalid_producer_id_mapping and producer_fenced for a producer that has been replaced;
  /// - transaction_abortable if the partition has not been added;
  /// - concurrent_transactions and coordinator_not_available, after which the client should try again.
  virtual void confirm(TransactionWrite write, Deadline deadline, Reply<> done) = 0;
};

}  // namespace klog
