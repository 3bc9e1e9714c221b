#pragma once

#include "libklog/coordinator/runtime/transaction_membership.h"
#include "libklog/replication/partition/partition.h"

namespace klog {

/// A produced batch of a transaction.
struct TransactionalAppend {
  std::shared_ptr<Partition> partition;
  AppendRequest request;
  std::string transactional_id;
  int16_t produce_version = 0;
  Deadline confirm_by = no_deadline;
};

/// Appends the batch, after asking the coordinator if it is its transaction's first in the partition. The
/// request's `done` hears every outcome, in the codes that this version of Produce expects.
void append_when_confirmed(TransactionMembership& membership, const Notify& log, TransactionalAppend append);

}  // namespace klog
