#pragma once

#include "libklog/coordinator/runtime/coordinator_runtime.h"
#include "libklog/coordinator/transactions/marker_sender.h"
#include "libklog/coordinator/transactions/transaction_shard.h"

namespace klog {

class MetricsPage;

/// Runs the transactions whose partition of __transaction_state this broker leads. It passes each request to
/// the TransactionShard of that partition, and has the markers sent once a decision is durable.
///
/// A request that meets a decided transaction waits up to two seconds for its markers, and only then hears
/// concurrent_transactions. Any request of a producer may hear `delayed_request`.
///
/// Any thread may call it. Stop the queues before destroying it.
class TransactionCoordinator {
 public:
  struct Parts {
    LogDirectory directory;
    ServerQueues& queues;
    MetadataCache& metadata;
    MetadataStore& store;
    PartitionTable& partitions;
    MarkerSender& markers;
    Notify log;
  };
  using Listed = std::map<std::string, TransactionState>;
  using Filter = std::function<bool(const TransactionState&)>;

  TransactionCoordinator(Parts parts, const TransactionLimits& limits);

  /// Loads the partitions that this broker leads, now and whenever it begins to lead one. So transactions end
  /// although no request comes for them.
  void start();

  /// Gives a producer the id's next epoch, after aborting the transaction that is ongoing.
  void init(const TransactionCaller& caller, int32_t timeout_ms, const Reply<ProducerEpoch>& reply);
  /// The partitions must exist.
  void add(const TransactionCaller& caller, std::set<TopicPartition> partitions, const Reply<>& reply);
  void verify(const TransactionCaller& caller, std::set<TopicPartition> partitions, const Reply<>& reply);
  /// The answer comes when the decision is durable and the markers are written, so that readers see the
  /// outcome. If the markers are slow, it comes without them. It has the producer of the next transaction.
  void end(const TransactionCaller& caller, bool commits, const Reply<ProducerEpoch>& reply);

  /// The answer is empty for an id that is not known.
  void describe(const std::string& id, const Reply<std::optional<TransactionState>>& reply);
  /// Clients ask every broker, and each answers for the ids that it coordinates.
  void list(Filter filter, const Reply<Listed>& reply);
  /// See FindTransactionsRequest.
  void find(const FindTransactionsRequest& request, const Reply<std::vector<ProducerInPartition>>& reply);

  /// The leader of the id's partition as this broker knows it, or no_broker.
  BrokerId leader_for(const std::string& id);
  void show(MetricsPage& page) const;

 private:
  using Step = TransactionShard::Step;
  using Request = std::function<Step(TransactionShard&, ShardOperation&)>;
  struct Task;

  void load(int32_t home, Duration pause);
  std::optional<int32_t> find_home(const std::string& id);
  void check_id(const std::string& id) const;
  void serve(const TransactionCaller& caller, Request request, const Reply<ProducerEpoch>& reply);
  void run(const std::shared_ptr<const Task>& task);
  void conclude(const std::shared_ptr<const Task>& task, const Step& step);
  void attend(int32_t home, const std::string& id, std::function<void()> done);
  void send_markers(int32_t home, const std::string& id, const std::shared_ptr<Completion>& completion);
  void confirm_epochs(std::map<int32_t, LeaderEpoch> epochs, const Reply<>& done);

  const Parts parts_;
  const bool is_cluster_node_;
  std::atomic<int64_t> commits_ = 0;
  std::atomic<int64_t> aborts_ = 0;
  std::atomic<int64_t> timeouts_ = 0;
  TransactionShard::Context context_;
  CoordinatorRuntime<TransactionShard> runtime_;
};

}  // namespace klog
