#pragma once

#include "tests/simulation/world/clients.h"

// The transactional clients of a simulation, and the checks of what they leave.

namespace klog::test {

/// What the clients have tried, and what they have been told.
struct TransactionLedger {
  static constexpr const char* topic = "x";
  static constexpr int32_t partitions = 2;

  enum class Fate {
    aborted,   ///< No commit has been asked for.
    in_doubt,  ///< A commit has been asked for, and not acknowledged.
    committed,
  };
  struct Transaction {
    std::string producer;  ///< The transactional id, which is also the group's name.
    /// The partition of each record. The value of each is the transaction's index, a dot, and its own.
    std::vector<int32_t> records = {};
    bool commits_offset = false;  ///< The offset is the transaction's index.
    Fate fate = Fate::aborted;
  };

  std::deque<Transaction> transactions;
  std::set<std::string> consumed;  ///< The values that a read_committed consumer has seen.
};

/// Commits, aborts and abandons transactions with records and offsets. Now and then it holds a request back,
/// sends it again on a new connection, and lets the first one go during a later transaction.
void run_transactional_producer(World& world, const Workload& workload, HostId host, bool bumps_epochs,
                                TransactionLedger& ledger);
void run_committed_consumer(World& world, const Workload& workload, HostId host, TransactionLedger& ledger);

/// After the faults, waits until no transaction is open, and checks that each is there whole or not at all.
void check_transactions(World& world, const TransactionLedger& ledger);

}  // namespace klog::test
