#include "libklog/base/escape.h"
#include "libklog/client/remote/bulk_requests.h"
#include "libklog/client/remote/marker_search.h"
#include "libklog/client/remote/remote.h"
#include "libklog/client/remote/remote_topics.h"
#include "libklog/client/remote/transaction_owner.h"
#include "libklog/format/local_producer.h"
#include "libklog/format/transaction_state.h"
#include "libklog/protocol/messages/describe_transactions.h"
#include "libklog/protocol/messages/list_offsets.h"
#include "libklog/protocol/messages/list_transactions.h"
#include "libklog/protocol/messages/write_txn_markers.h"

namespace klog {
namespace {

using OpenState = TransactionDescription::State;

/// The states of a transaction that has not ended, by Kafka's names.
const std::map<std::string, OpenState>& open_states() {
  static const std::map<std::string, OpenState> states{{"Ongoing", OpenState::ongoing},
                                                       {"PrepareCommit", OpenState::committing},
                                                       {"PrepareAbort", OpenState::aborting},
                                                       {"PrepareEpochFence", OpenState::aborting}};
  return states;
}

class RemoteTransactionAdmin final : public TransactionAdmin {
 public:
  explicit RemoteTransactionAdmin(Target target) : target_(std::move(target)), cluster_(target_) {}

  /// The partitions are asked before and after the coordinators. A transaction hangs if it is open both
  /// times, at the same offset, and no coordinator has named it in between.
  std::vector<TransactionDescription> list(const Notify& unseen) override {
    const auto partitions = partitions_in(cluster_.retrying([&] { return cluster_.topics(target_); }));
    const ProducersByPartition before = find_open(partitions, unseen);
    const auto coordinators = find_coordinator_epochs();
    std::vector<TransactionDescription> transactions = ask_coordinators();
    const bool has_asked_all = coordinators && coordinators == find_coordinator_epochs();
    std::set<TopicPartition> involved;
    for (const auto& [id, producers] : before) {
      if (!producers.empty()) involved.insert(id);
    }
    for (const TransactionDescription& transaction : transactions) {
      for (const auto& [id, offsets] : transaction.partitions) {
        if (before.contains(id)) involved.insert(id);
      }
    }
    add_offsets(transactions, before, {involved.begin(), involved.end()}, unseen);
    std::erase_if(transactions, [&](const TransactionDescription& transaction) {
      if (transaction.state == OpenState::hanging && !has_asked_all) {
        for (const auto& [id, held] : transaction.partitions) {
          unseen(fmt::format("{}: a transaction is open since offset {}, but its coordinator cannot be asked",
                             id, held.value().start));
        }
        return true;
      }
      return std::ranges::none_of(transaction.partitions,
                                  [&](const auto& entry) { return target_.selects(entry.first); });
    });
    return transactions;
  }

  void abort(const TransactionDescription& transaction) override {
    if (transaction.state == OpenState::hanging) {
      for (const auto& [id, offsets] : transaction.partitions) write_abort_marker(transaction, id);
      return;
    }
    if (is_local_transactional_id(transaction.id)) {
      fail(ErrorCode::busy, "{} belongs to a writer on the server's directory; abort it there, by its path",
           quote(transaction.id));
    }
    // Any timeout will do, since this producer opens no transaction.
    TransactionOwner(cluster_, transaction.id, TransactionProtocol::v1).init(std::chrono::minutes(1));
    std::map<TopicPartition, Offset> starts;
    for (const auto& [id, offsets] : transaction.partitions) {
      if (offsets) starts[id] = offsets->start;
    }
    if (has_committed(cluster_, transaction.producer_id, starts).value_or(false)) {
      fail(ErrorCode::condition_failed, "{} has committed before it could be aborted; its writer is fenced",
           quote(transaction.id));
    }
  }

 private:
  /// The producers with an open transaction, for each partition that has answered.
  ProducersByPartition find_open(const std::vector<TopicPartition>& partitions, const Notify& unseen) {
    Patience patience{patience_for_election};
    ProducersByPartition found = try_find_open_producers(cluster_, patience, partitions);
    const auto ask = [&](const TopicPartition& id) {
      cluster_.retrying([&] {
        found.merge(ask_open_producers(cluster_, cluster_.leader_of(id), {&id, 1}, /*must_answer=*/true));
      });
    };
    for (const TopicPartition& id : partitions) {
      if (found.contains(id)) continue;
      const auto error = error_from([&] {
        if (const auto offline = cluster_.try_for(patience, [&] { ask(id); })) throw RetriableError(*offline);
      });
      if (error && error->code() != ErrorCode::not_found) unseen(error->what());
    }
    return found;
  }

  /// The leader epochs of __transaction_state. Returns nothing if a partition has no leader or this user may
  /// not see the topic, since a transaction that nobody lists may then have a coordinator all the same.
  std::optional<std::vector<LeaderEpoch>> find_coordinator_epochs() {
    std::optional<std::vector<LeaderEpoch>> result;
    const auto look = [&] {
      std::vector<LeaderEpoch> epochs;
      const std::string name(transaction_state_topic);
      const Topic topic = cluster_.find_topic(name).value_or(Topic());
      for (const int32_t number : topic.partitions) {
        if (cluster_.placement({name, number}).leader < 0) return;
        epochs.push_back(cluster_.placement({name, number}).leader_epoch);
      }
      result = std::move(epochs);
    };
    unless_error(ErrorCode::not_permitted, [&] { cluster_.retrying(look); });
    return result;
  }

  std::vector<TransactionDescription> ask_coordinators() {
    ListTransactionsRequest request;
    for (const auto& [name, state] : open_states()) request.states.push_back(name);
    return cluster_.retrying([&] {
      std::map<std::string, TransactionDescription> by_id;
      for (const int32_t broker : cluster_.brokers()) {
        const auto listed = cluster_.call(broker, request);
        check_answer(listed.error, cluster_.name());
        DescribeTransactionsRequest details;
        for (const auto& entry : listed.transactions)
          details.transactional_ids.push_back(entry.transactional_id);
        if (listed.transactions.empty()) continue;
        for (const auto& entry : cluster_.call(broker, std::move(details)).transactions) {
          if (auto transaction = description_of(entry))
            by_id[entry.transactional_id] = std::move(*transaction);
        }
      }
      std::vector<TransactionDescription> transactions;
      for (auto& [id, transaction] : by_id) transactions.push_back(std::move(transaction));
      return transactions;
    });
  }

  /// Nothing if the transaction has ended since it was listed.
  static std::optional<TransactionDescription> description_of(
      const DescribeTransactionsResponse::Transaction& entry) {
    if (entry.error == KafkaError::transactional_id_not_found) return std::nullopt;
    check_answer(entry.error, "the transactional id " + quote(entry.transactional_id));
    const auto state = open_states().find(entry.state);
    if (state == open_states().end()) return std::nullopt;
    TransactionDescription transaction{.id = entry.transactional_id,
                                       .producer_id = entry.producer_id,
                                       .epoch = entry.epoch,
                                       .state = state->second};
    if (entry.start_time != no_timestamp) transaction.began = entry.start_time;
    for (const auto& topic : entry.topics) {
      for (const int32_t number : topic.partitions) transaction.partitions[{topic.name, number}];
    }
    return transaction;
  }

  /// Fills in what each transaction holds back, and appends those that hang.
  void add_offsets(std::vector<TransactionDescription>& transactions, const ProducersByPartition& before,
                   const std::vector<TopicPartition>& partitions, const Notify& unseen) {
    const ProducersByPartition after = find_open(partitions, unseen);
    Patience patience{patience_for_election};
    const auto ends = try_list_offsets(cluster_, patience, partitions, ListOffsetsRequest::latest);
    std::map<int64_t, TransactionDescription*> by_producer;
    for (TransactionDescription& transaction : transactions)
      by_producer[transaction.producer_id] = &transaction;
    std::map<std::pair<int64_t, int32_t>, TransactionDescription> hanging;
    for (const auto& [id, producers] : after) {
      for (const OpenProducer& producer : producers) {
        const Offset start = producer.transaction_start;
        const Offset end =
            ends.contains(id) ? ends.at(id) : find_remote_end(cluster_, id, Isolation::uncommitted);
        const OffsetRange held{start, std::max(start, end)};
        const auto known = by_producer.find(producer.producer_id);
        if (known != by_producer.end() && known->second->partitions.contains(id)) {
          known->second->partitions[id] = held;
        } else if (std::ranges::count(before.at(id), start, &OpenProducer::transaction_start) > 0) {
          TransactionDescription& transaction = hanging[{producer.producer_id, producer.epoch}];
          transaction.producer_id = producer.producer_id;
          transaction.epoch = static_cast<int16_t>(producer.epoch);
          transaction.state = OpenState::hanging;
          if (producer.last_timestamp != no_timestamp) transaction.began = producer.last_timestamp;
          transaction.partitions[id] = held;
        }
      }
    }
    for (auto& [producer, transaction] : hanging) transactions.push_back(std::move(transaction));
  }

  /// Does what `kafka-transactions abort` does, unless the transaction has ended meanwhile.
  void write_abort_marker(const TransactionDescription& transaction, const TopicPartition& id) {
    const Offset start = transaction.partitions.at(id).value().start;
    cluster_.retrying([&] {
      const int32_t leader = cluster_.leader_of(id);
      const auto producers = ask_open_producers(cluster_, leader, {&id, 1}, /*must_answer=*/true)[id];
      const auto open = std::ranges::find(producers, start, &OpenProducer::transaction_start);
      if (open == producers.end()) return;
      WriteTxnMarkersRequest::Marker marker{.producer_id = open->producer_id,
                                            .epoch = static_cast<int16_t>(open->epoch),
                                            .coordinator_epoch = std::max(open->coordinator_epoch, 0)};
      add_partition(marker.topics, id.topic, id.partition);
      auto response = cluster_.call(leader, WriteTxnMarkersRequest{{marker}});
      check_answer(sole(sole(sole(response.markers).topics).partitions).error, fmt::format("{}", id));
    });
  }

  Target target_;
  Cluster cluster_;
};

}  // namespace

std::unique_ptr<TransactionAdmin> make_remote_transaction_admin(const Target& target) {
  return std::make_unique<RemoteTransactionAdmin>(target);
}

}  // namespace klog
