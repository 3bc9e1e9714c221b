#include "libklog/base/escape.h"
#include "libklog/base/scope_exit.h"
#include "libklog/client/cut_short.h"
#include "libklog/client/remote/pipeline.h"
#include "libklog/client/remote/remote.h"
#include "libklog/client/remote/remote_group.h"
#include "libklog/client/remote/remote_sink.h"
#include "libklog/client/remote/transaction_owner.h"
#include "libklog/protocol/messages/api_versions.h"

namespace klog {
namespace {

/// How long a failing server is tried after an interrupt, for an abort, and for the last markers. It is
/// enough for a change of leader.
constexpr Duration grace_for_ending{5000};

class RemoteTransactions final : public Transactions, private PipelineObserver {
 public:
  RemoteTransactions(const Target& target, TransactionOptions options)
      : options_(std::move(options)), cluster_(target) {
    cluster_.stop_retrying_on(options_.interrupt);
    cluster_.set_grace(grace_for_ending);
  }

  /// Kafka confirms a commit before it writes the markers. Whoever reads after this program has ended should
  /// see the records all the same.
  ~RemoteTransactions() override {
    abort();
    cluster_.stop_retrying_at(steady_now());
    best_effort("the outcome is decided, and the coordinator writes the markers by itself", [&] {
      for (auto& [id, producer] : producers_) producer.await_markers();
    });
  }

  std::unique_ptr<BatchSink> make_sink(const Target& target, const SinkOptions& options) override {
    SinkOptions durable = options;
    durable.acks = Acks::all;
    return make_transactional_sink(target, durable, *this);
  }

  void init(const std::string& id) override {
    require_none_open();
    if (!protocol_) protocol_ = find_transaction_protocol(cluster_);
    TransactionOwner& producer = producers_.try_emplace(id, cluster_, id, *protocol_).first->second;
    try {
      options_.timeout = producer.init(options_.timeout);
    } catch (const CutShort&) {
      throw;
    } catch (const Error& error) {
      // As with a Kafka that has fewer brokers than transaction.state.log.replication.factor.
      const auto ask_any_broker = [&] { cluster_.call_any(ApiVersionsRequest{"klog", "1"}); };
      if (error.code() == ErrorCode::io && !error_from(ask_any_broker)) throw CoordinatorUnavailable(error);
      throw;
    }
  }

  void begin(const std::string& id) override {
    require_none_open();
    const auto found = producers_.find(id);
    if (found == producers_.end())
      fail(ErrorCode::invalid_argument, "the transactional id {} has not been initialized", quote(id));
    found->second.begin();
    open_ = &found->second;
    is_incomplete_ = false;
  }

  void commit_offsets(const CommittingMember& member, const GroupOffsets& offsets) override {
    TransactionOwner& producer = open_producer();
    const bool was_incomplete = std::exchange(is_incomplete_, true);
    RemoteGroup& group = groups_.try_emplace(member.group, cluster_, member.group).first->second;
    producer.commit_offsets(group, member, of_present_topics(group, offsets));
    is_incomplete_ = was_incomplete;
  }

  void commit() override {
    TransactionOwner& producer = open_producer();
    for (ProducePipeline* pipeline : joined_) {
      pipeline->drain();
      is_incomplete_ |= !pipeline->has_stored_all();
    }
    if (is_incomplete_) fail(ErrorCode::io, "the transaction cannot commit, since a part of it has failed");
    producer.commit();
    close();
  }

  void abort() override {
    if (open_ == nullptr) return;
    TransactionOwner& producer = *open_;
    close();
    cluster_.stop_retrying_at(steady_now());
    const ScopeExit restore([&] { cluster_.stop_retrying_at(no_deadline); });
    try {
      producer.abort();
    } catch (const TransactionFenced&) {
      // Whoever has fenced the producer has ended its transaction, and the next begin() says so.
    } catch (const Error& error) {
      options_.notify(fmt::format("cannot abort the transaction, which may hold readers back for {}: {}",
                                  format_duration(options_.timeout), error.what()));
    }
  }

 private:
  void before_write(ProducePipeline& pipeline) override {
    TransactionOwner& producer = open_producer();
    // Batches on two connections could overtake each other, and a partition has one sequence.
    for (ProducePipeline* other : joined_) {
      if (other != &pipeline && other->topic() == pipeline.topic()) other->drain();
    }
    if (std::ranges::count(joined_, &pipeline) > 0) return;
    joined_.push_back(&pipeline);
    pipeline.join(producer);
  }

  void before_close(ProducePipeline& pipeline) override {
    if (std::erase(joined_, &pipeline) == 0) return;
    is_incomplete_ |= !pipeline.has_stored_all();
    pipeline.leave_transaction();
  }

  TransactionOwner& open_producer() {
    if (open_ == nullptr) fail(ErrorCode::invalid_argument, "no transaction is open");
    return *open_;
  }

  void require_none_open() const {
    if (open_ != nullptr) fail(ErrorCode::invalid_argument, "a transaction is open already");
  }

  void close() {
    for (ProducePipeline* pipeline : std::exchange(joined_, {})) pipeline->leave_transaction();
    open_ = nullptr;
  }

  /// A commit names its topic only by name, so the offsets of a topic that was made anew are left out.
  static GroupOffsets of_present_topics(RemoteGroup& group, GroupOffsets offsets) {
    Positions positions;
    RemoteGroup::TopicIds ids;
    for (const auto& [id, commit] : offsets) {
      if (commit.topic_id.empty()) continue;
      positions[id] = commit.offset;
      ids[id.topic] = Uuid::parse(commit.topic_id);
    }
    group.retrying([&](int32_t coordinator) { group.drop_replaced_topics(coordinator, positions, ids); });
    std::erase_if(offsets, [&](const auto& entry) {
      return positions.contains(entry.first) && !ids.contains(entry.first.topic);
    });
    return offsets;
  }

  TransactionOptions options_;
  Cluster cluster_;
  std::optional<TransactionProtocol> protocol_;
  std::map<std::string, TransactionOwner> producers_;
  std::map<std::string, RemoteGroup> groups_;

  TransactionOwner* open_ = nullptr;      ///< The producer whose transaction is open.
  std::vector<ProducePipeline*> joined_;  ///< The pipelines that have batches in that transaction.
  bool is_incomplete_ = false;            ///< Something that it was given may not have been stored.
};

}  // namespace

std::unique_ptr<Transactions> make_remote_transactions(const Target& target,
                                                       const TransactionOptions& options) {
  return std::make_unique<RemoteTransactions>(target, options);
}

}  // namespace klog
