#pragma once

#include <map>
#include <mutex>

#include "libklog/coordinator/runtime/transaction_membership.h"
#include "libklog/coordinator/transactions/transaction_coordinator.h"

namespace klog {

/// Takes a leader's questions to the transaction's coordinator: to this broker's, or through
/// AddPartitionsToTxn to another's. Stop the queues before destroying it.
///
/// The coordinator stores all of a transaction's partitions whenever it adds one. So a producer has one
/// request under way, and the partitions that it writes to meanwhile share the next.
class CoordinatorClient final : public TransactionMembership {
 public:
  CoordinatorClient(Executor& requests, MetadataCache& metadata, TransactionCoordinator& own,
                    PeerRequests& peers, Notify log)
      : requests_(requests), metadata_(metadata), own_(own), peers_(peers), log_(std::move(log)) {}

  void confirm(TransactionWrite write, Deadline deadline, Reply<> done) override;

 private:
  /// What the questions of one request have in common.
  struct Subject {
    std::string transactional_id;
    int64_t producer_id;
    int16_t epoch;
    /// Set if the partition is only verified. One that has not been added must not fail the others.
    std::optional<TopicPartition> verified;

    auto operator<=>(const Subject&) const = default;
  };
  struct Question {
    TopicPartition partition;
    Deadline deadline;
    Reply<> done;
  };
  using Questions = std::vector<Question>;

  void ask_waiting(const Subject& subject, Duration pause);
  void ask(const Subject& subject, std::set<TopicPartition> partitions, Deadline deadline,
           const Reply<>& done);
  void take_answer(const Subject& subject, Questions asked, KafkaError error, Duration pause);

  Executor& requests_;
  MetadataCache& metadata_;
  TransactionCoordinator& own_;
  PeerRequests& peers_;
  const Notify log_;

  std::mutex mutex_;
  /// The questions for the next request. A subject has an entry while a request is under way or due.
  std::map<Subject, Questions> waiting_;
};

}  // namespace klog
