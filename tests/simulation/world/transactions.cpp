#include "tests/simulation/world/transactions.h"

#include "libklog/format/batch_builder.h"
#include "libklog/format/control_record.h"
#include "libklog/protocol/messages/add_offsets_to_txn.h"
#include "libklog/protocol/messages/add_partitions_to_txn.h"
#include "libklog/protocol/messages/end_txn.h"
#include "libklog/protocol/messages/fetch.h"
#include "libklog/protocol/messages/init_producer_id.h"
#include "libklog/protocol/messages/offset_fetch.h"
#include "libklog/protocol/messages/produce.h"
#include "libklog/protocol/messages/txn_offset_commit.h"
#include "tests/simulation/world/route.h"

namespace klog::test {
namespace {

using Fate = TransactionLedger::Fate;

constexpr Duration transaction_timeout{5000};

/// A request of a client that knows no version above `Last`.
template <typename Request, int16_t Last>
struct UpTo : Request {
  static constexpr Api api{Request::api.key, Request::api.name, {0, Last}, Request::api.first_flexible};
};

TopicPartition transactional_partition(int32_t number) { return {TransactionLedger::topic, number}; }

std::string value_of(size_t transaction, size_t record) { return fmt::format("{}.{}", transaction, record); }

template <typename Response>
KafkaError only_error_of(const Response& response) {
  if constexpr (requires { response.topics; }) {
    return only_answer_in(response).error;
  } else {
    return response.error;
  }
}

/// The errors after which a producer gives its transaction up.
bool ends_transaction(KafkaError error) {
  using enum KafkaError;
  return error == producer_fenced || error == invalid_producer_epoch || error == invalid_txn_state ||
         error == invalid_producer_id_mapping || error == transaction_abortable ||
         error == out_of_order_sequence_number || error == unknown_producer_id;
}

class TransactionalClient {
 public:
  TransactionalClient(World& world, const Workload& workload, HostId host, bool bumps_epochs,
                      TransactionLedger& ledger)
      : world_(world),
        workload_(workload),
        ledger_(ledger),
        bumps_epochs_(bumps_epochs),
        id_(bumps_epochs ? "v2" : "v1"),
        coordinator_(world, host),
        group_(world, host),
        leaders_{Route(world, host), Route(world, host)} {}

  void run() {
    bool is_ready = false;
    while (!workload_.has_ended()) {
      try {
        if (!is_ready) init();
        is_ready = transact();
      } catch (const ApiError& refusal) {
        note_refusal(refusal.error());
        is_ready = false;
      }
      scheduler().sleep(chance().time_up_to(Duration(chance().one_in(2) ? 300 : 2)));
    }
  }

 private:
  struct Delayed {
    BrokerLink link;
    std::function<void(BrokerLink&)> send;
  };

  /// Sends the request until it succeeds. An error that ends the transaction is thrown as an ApiError.
  template <typename Request, typename Connect>
  typename Request::Response call(Route& route, Connect connect, const Request& request,
                                  const std::shared_ptr<std::string>& keeps = {}) {
    bool delays = chance().one_in(6);
    typename Request::Response response;
    const auto exchange = [&] {
      if (workload_.is_overdue()) fail(ErrorCode::io, "{} of {} fails after healing", Request::api.name, id_);
      connect();
      if (std::exchange(delays, false))
        delayed_.push_back({route.take_link(), [request, keeps](BrokerLink& link) { link.send(request); }});
      response = connect().call(request, Duration(1500));
      if (!ends_transaction(only_error_of(response))) check_no_error(only_error_of(response));
    };
    while (!route.attempt(exchange)) continue;
    if (only_error_of(response) != KafkaError::none) throw ApiError(only_error_of(response), "");
    return response;
  }

  template <typename Request>
  typename Request::Response ask_coordinator(const Request& request) {
    const auto connect = [&]() -> BrokerLink& {
      return coordinator_.to_coordinator_of(id_, FindCoordinatorRequest::transaction_key);
    };
    return call(coordinator_, connect, request);
  }

  void init() {
    const ProducerFields known = std::exchange(producer_, {});
    const auto timeout_ms = static_cast<int32_t>(transaction_timeout.count());
    adopt(ask_coordinator(InitProducerIdRequest{id_, timeout_ms, known.id, known.epoch}));
  }

  void adopt(const auto& response) {
    producer_ = {response.producer_id, response.epoch};
    sequences_ = {};
  }

  /// Returns false if it has left the transaction open, as a producer does that fails.
  bool transact() {
    const size_t index = ledger_.transactions.size();
    TransactionLedger::Transaction& transaction = ledger_.transactions.emplace_back();
    transaction.producer = id_;
    began_ = steady_now();
    std::vector<Delayed> earlier = std::exchange(delayed_, {});
    const bool lets_go_first = chance().one_in(4);
    if (lets_go_first) let_go(earlier);
    for (int count = chance().between(1, 3); count > 0; --count) produce(index, transaction);
    if (chance().one_in(2)) commit_offset(index, transaction);
    if (!lets_go_first) let_go(earlier);
    scheduler().sleep(chance().time_up_to(Duration(chance().one_in(2) ? 400 : 20)));

    if (chance().one_in(workload_.has_ended() ? 3 : 12)) {
      world_.trace.note("{} abandons transaction {}", id_, index);
      world_.trace.count("abandoned transactions");
      if (chance().one_in(2)) producer_ = {};
      return false;
    }
    end(index, transaction, /*commits=*/!chance().one_in(4));
    return true;
  }

  void let_go(std::vector<Delayed>& requests) {
    for (Delayed& request : requests) {
      best_effort("a delayed request may as well be lost", [&] { request.send(request.link); });
      world_.trace.count("delayed requests");
    }
  }

  void produce(size_t index, TransactionLedger::Transaction& transaction) {
    const int32_t number = chance().between(0, TransactionLedger::partitions - 1);
    const TopicPartition id = transactional_partition(number);
    if (!bumps_epochs_ && std::ranges::count(transaction.records, number) == 0) {
      ask_coordinator(UpTo<AddPartitionsToTxnRequest, 3>{
          {{}, id_, producer_.id, producer_.epoch, {{id.topic, {number}}}}});
    }
    BatchBuilder builder;
    builder.add({.timestamp = wall_clock(), .value = value_of(index, transaction.records.size())});
    transaction.records.push_back(number);
    ByteBuffer scratch;
    const std::span<char> sealed = builder.finish({}, scratch);
    make_transactional(sealed, {producer_.id, producer_.epoch, sequences_.at(number)++});
    const auto batch = std::make_shared<std::string>(sealed.begin(), sealed.end());
    const ProduceRequest request{
        .transactional_id = id_, .timeout_ms = 600, .topics = {{id.topic, {{number, {*batch}}}}}};
    Route& route = leaders_.at(number);
    const auto connect = [&]() -> BrokerLink& { return route.to_leader_of(id); };
    bumps_epochs_ ? call(route, connect, request, batch)
                  : call(route, connect, UpTo<ProduceRequest, 11>{request}, batch);
  }

  void commit_offset(size_t index, TransactionLedger::Transaction& transaction) {
    transaction.commits_offset = true;
    if (!bumps_epochs_) ask_coordinator(AddOffsetsToTxnRequest{id_, producer_.id, producer_.epoch, id_});
    const TxnOffsetCommitRequest request{
        .transactional_id = id_,
        .group = id_,
        .producer_id = producer_.id,
        .epoch = producer_.epoch,
        .topics = {{TransactionLedger::topic, {{0, Offset(static_cast<int64_t>(index))}}}}};
    const auto connect = [&]() -> BrokerLink& { return group_.to_coordinator_of(id_); };
    bumps_epochs_ ? call(group_, connect, request)
                  : call(group_, connect, UpTo<TxnOffsetCommitRequest, 4>{request});
  }

  void end(size_t index, TransactionLedger::Transaction& transaction, bool commits) {
    if (commits) transaction.fate = Fate::in_doubt;
    const EndTxnRequest request{id_, producer_.id, producer_.epoch, commits};
    if (bumps_epochs_) {
      adopt(ask_coordinator(request));
    } else {
      ask_coordinator(UpTo<EndTxnRequest, 4>{request});
    }
    if (commits) transaction.fate = Fate::committed;
    world_.trace.note("{} has {} transaction {}", id_, commits ? "committed" : "aborted", index);
    world_.trace.count(commits ? "committed transactions" : "aborted transactions");
  }

  /// Nobody else has this id, so only a timeout or a loss can take a transaction from the producer.
  void note_refusal(KafkaError error) {
    world_.trace.note("{} loses its transaction: {}", id_, describe(error));
    world_.trace.count("lost transactions");
    if (!has_passed(began_ + transaction_timeout - Duration(1)) && !world_.may_have_lost())
      world_.trace.violate("the transaction of {} has ended behind its back: {}", id_, describe(error));
  }

  World& world_;
  const Workload& workload_;
  TransactionLedger& ledger_;
  const bool bumps_epochs_;
  const std::string id_;
  Route coordinator_;
  Route group_;
  std::array<Route, TransactionLedger::partitions> leaders_;

  ProducerFields producer_;
  std::array<int32_t, TransactionLedger::partitions> sequences_ = {};
  Deadline began_ = steady_now();
  std::vector<Delayed> delayed_;
};

/// Reads one partition as Kafka's read_committed consumers do.
class CommittedReader {
 public:
  CommittedReader(World& world, HostId host, int32_t number)
      : route_(world, host), id_(transactional_partition(number)) {}

  Route& route() { return route_; }
  /// Whether the last fetch has found the position at the high watermark, and no transaction open.
  bool is_at_end() const { return is_at_end_; }

  /// Returns the values of the next committed records.
  std::vector<std::string> fetch(Duration wait) {
    BrokerLink& link = route_.to_leader_of(id_);
    const FetchRequest::Partition asked{.partition = id_.partition,
                                        .current_leader_epoch = route_.epoch(),
                                        .offset = position_,
                                        .max_bytes = mib};
    const FetchResponse response = link.call(FetchRequest{.max_wait_ms = static_cast<int32_t>(wait.count()),
                                                          .min_bytes = 1,
                                                          .only_committed = true,
                                                          .topics = {{id_.topic, {asked}}}},
                                             wait);
    check_no_error(response.error);
    const FetchResponse::Partition& answer = only_answer_in(response);
    if (answer.error == KafkaError::offset_out_of_range) position_ = Offset(0);
    check_no_error(answer.error);
    is_at_end_ = position_ == answer.high_watermark && answer.last_stable == answer.high_watermark;

    auto aborted = answer.aborted.value_or(std::vector<FetchResponse::Aborted>());
    std::set<int64_t> aborting;
    NamedRecords records;
    for_each_batch(answer.records.bytes, [&](const Batch& batch) {
      std::erase_if(aborted, [&](const FetchResponse::Aborted& one) {
        return one.first_offset <= batch.last_offset() && (aborting.insert(one.producer_id), true);
      });
      if (batch.is_control()) {
        if (decode_marker(batch).value().type == ControlType::abort) aborting.erase(batch.producer().id);
      } else if (!aborting.contains(batch.producer().id)) {
        add_named_records(batch.bytes(), records);
      }
      position_ = batch.next_offset();
    });
    std::vector<std::string> values;
    for (const auto& [offset, value] : records) values.push_back(value);
    return values;
  }

 private:
  Route route_;
  const TopicPartition id_;
  Offset position_{0};
  bool is_at_end_ = false;
};

/// How often each value is there. It returns once no transaction is open.
std::map<std::string, int> read_all_committed(World& world, Deadline deadline) {
  std::map<std::string, int> counts;
  for (int32_t number = 0; number < TransactionLedger::partitions; ++number) {
    CommittedReader reader(world, World::first_client, number);
    while (!reader.is_at_end()) {
      if (has_passed(deadline))
        fail(ErrorCode::io, "a transaction stays open in {}", transactional_partition(number));
      reader.route().attempt([&] {
        for (const std::string& value : reader.fetch(Duration(200))) ++counts[value];
      });
    }
  }
  return counts;
}

Offset read_stable_offset(World& world, const std::string& group, Deadline deadline) {
  const OffsetFetchRequest request{
      .groups = {{.group = group, .topics = {{{TransactionLedger::topic, {0}}}}}}, .requires_stable = true};
  Route route(world, World::first_client);
  Offset offset;
  const auto ask = [&] {
    if (has_passed(deadline)) fail(ErrorCode::io, "a transaction keeps the offsets of {} unstable", group);
    const auto answer = route.to_coordinator_of(group).call(request).groups.at(0);
    check_no_error(answer.error);
    check_no_error(only_answer_in(answer).error);
    offset = only_answer_in(answer).offset;
  };
  while (!route.attempt(ask)) continue;
  return offset;
}

}  // namespace

void run_transactional_producer(World& world, const Workload& workload, HostId host, bool bumps_epochs,
                                TransactionLedger& ledger) {
  TransactionalClient(world, workload, host, bumps_epochs, ledger).run();
}

void run_committed_consumer(World& world, const Workload& workload, HostId host, TransactionLedger& ledger) {
  CommittedReader reader(world, host, chance().between(0, TransactionLedger::partitions - 1));
  while (!workload.has_ended()) {
    reader.route().attempt([&] {
      for (std::string& value : reader.fetch(Duration(500))) ledger.consumed.insert(std::move(value));
    });
    scheduler().sleep(chance().time_up_to(Duration(chance().one_in(2) ? 300 : 1)));
  }
}

void check_transactions(World& world, const TransactionLedger& ledger) {
  const Deadline deadline = deadline_after(Workload::patience);
  std::map<std::string, int> stored = read_all_committed(world, deadline);
  std::map<std::string, Offset> offsets;
  for (const char* group : {"v1", "v2"}) offsets[group] = read_stable_offset(world, group, deadline);
  if (world.may_have_lost()) return;

  Trace& trace = world.trace;
  if (trace.counts().contains("aborted orphans"))
    trace.violate("a transaction was left without a coordinator");
  for (const std::string& value : ledger.consumed) {
    if (!stored.contains(value)) trace.violate("a consumer has read {}, which is not committed", value);
  }
  std::map<std::string, Offset> expected{{"v1", Offset(-1)}, {"v2", Offset(-1)}};
  for (size_t index = 0; index < ledger.transactions.size(); ++index) {
    const TransactionLedger::Transaction& transaction = ledger.transactions[index];
    const bool is_there = transaction.fate == Fate::committed ||
                          (transaction.fate == Fate::in_doubt && stored.contains(value_of(index, 0)));
    for (size_t record = 0; record < transaction.records.size(); ++record) {
      const std::string value = value_of(index, record);
      if (const int count = stored.contains(value) ? stored.at(value) : 0; count != (is_there ? 1 : 0)) {
        trace.violate("transaction {} has {}, and its record {} is read {} times", index,
                      is_there ? "committed" : "not committed", value, count);
      }
    }
    if (is_there && transaction.commits_offset)
      expected[transaction.producer] = Offset(static_cast<int64_t>(index));
  }
  for (const auto& [group, offset] : offsets) {
    if (offset != expected[group])
      trace.violate("the group {} has the offset of transaction {}, not of {}", group, offset,
                    expected[group]);
  }
}

}  // namespace klog::test
