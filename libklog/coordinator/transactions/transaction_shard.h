#pragma once

#include "libklog/coordinator/runtime/connection_order.h"
#include "libklog/coordinator/runtime/state_machine.h"
#include "libklog/coordinator/transactions/completion.h"
#include "libklog/coordinator/transactions/transaction_table.h"
#include "libklog/protocol/messages/transaction_peers.h"

namespace klog {

/// Who sends a request about a transactional id.
struct TransactionCaller {
  std::string id;
  ProducerEpoch producer = {};
  TransactionProtocol protocol = TransactionProtocol::v1;
  /// When the producer's connection was accepted. Nothing if a partition's leader asks on its behalf.
  std::optional<Deadline> connected_at = {};
  /// False for another broker, whose few connections all of its producers share. It asks again instead.
  bool waits_for_markers = true;
};

/// The state machine of one partition of __transaction_state. It stores the plans of transaction_rules.h,
/// and watches for timeouts, for decisions that lack their markers, and for ids that expire.
class TransactionShard final : public StateMachine {
 public:
  /// The numbers of all shards together.
  struct Usage {
    std::atomic<int64_t> bytes = 0;
    std::atomic<int64_t> open = 0;
  };

  /// What the shards of one coordinator share.
  struct Context {
    TransactionLimits limits;
    bool manages_all;  ///< See TransactionTable.
    Notify log;
    /// Has attend() run as a request of its own, whose answer waits for a commit as a tick's cannot.
    std::function<void(int32_t partition, const std::string& id)> submit_attendance;
    Usage usage = {};
  };

  /// What a request has come to. It counts only once the operation is committed.
  struct Step {
    KafkaError error = KafkaError::none;
    ProducerEpoch producer = {};
    bool must_repeat = false;
    /// The decided transaction that the request must wait for. The caller sends its markers if nobody has.
    std::shared_ptr<Completion> completion = {};
    LeaderEpoch coordinator_epoch = {};
  };

  TransactionShard(Context& context, int32_t partition)
      : context_(context), partition_(partition), table_(context.limits, context.manages_all) {}
  ~TransactionShard() override;

  void replay(const FetchedBatch& batch) override;
  void forget_replayed() override;
  int64_t replayed_bytes() const override { return table_.bytes(); }
  void start(ShardOperation& operation) override;
  Deadline next_tick() override;
  void tick(ShardOperation& operation) override;
  void expire(ShardOperation& /*operation*/) override {}  ///< Ticks do that, on time.

  Step init(ShardOperation& operation, const TransactionCaller& caller, int32_t timeout_ms);
  Step add(ShardOperation& operation, const TransactionCaller& caller,
           const std::set<TopicPartition>& partitions);
  Step verify(ShardOperation& operation, const TransactionCaller& caller,
              const std::set<TopicPartition>& partitions);
  Step end(ShardOperation& operation, const TransactionCaller& caller, bool commits);
  /// Does what the id needs of its coordinator: it aborts after a timeout, gives out a decision that lacks
  /// its markers, or stores that the markers are written.
  Step attend(ShardOperation& operation, const std::string& id);

  /// A decided transaction lists only the partitions that still lack their marker.
  std::optional<TransactionState> describe(ShardOperation& operation, const std::string& id);
  const TransactionTable::States& states(ShardOperation& operation);
  /// Those of `open` that will get a marker from this shard.
  std::vector<ProducerInPartition> find(ShardOperation& operation,
                                        const std::vector<ProducerInPartition>& open);

 private:
  static constexpr Duration shortest_pause{200};

  void catch_up(ShardOperation& operation);
  void count_usage();
  std::shared_ptr<Completion> completion_of(std::string_view id) const;
  const StoredTransaction* current(ShardOperation& operation, const std::string& id);
  Step carry_out(ShardOperation& operation, const std::string& id, const StoredTransaction* state,
                 TransactionPlan plan);
  Step carry_out_unless_late(ShardOperation& operation, const TransactionCaller& caller,
                             const StoredTransaction* state, TransactionPlan plan);

  Context& context_;
  const int32_t partition_;
  TransactionTable table_;
  bool is_replayed_ = false;
  int64_t counted_bytes_ = 0;  ///< This shard's share of the usage.
  int64_t counted_open_ = 0;

  /// An entry counts only while its decision is the id's stored state.
  std::map<std::string, std::shared_ptr<Completion>, std::less<>> completions_;
  StoredTransaction completed_;  ///< What current() points to if the log has yet to tell of the markers.
  ConnectionOrder connections_;
  Deadline earliest_tick_ = Deadline::min();
  Duration pause_ = shortest_pause;  ///< Between ticks. It grows while they achieve nothing.
};

}  // namespace klog
