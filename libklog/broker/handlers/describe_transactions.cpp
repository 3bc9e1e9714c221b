#include "libklog/broker/handlers/transaction_handlers.h"
#include "libklog/coordinator/transactions/transaction_coordinator.h"

namespace klog {
namespace {

DescribeTransactionsResponse::Transaction description_of(const std::string& id, KafkaError error,
                                                         const std::optional<TransactionState>& state) {
  if (!state) return {error == KafkaError::none ? KafkaError::transactional_id_not_found : error, id};
  DescribeTransactionsResponse::Transaction described{error,
                                                      id,
                                                      std::string(name_of(state->status)),
                                                      state->timeout_ms,
                                                      state->start_time,
                                                      state->producer_id,
                                                      state->epoch};
  for (const TopicPartition& partition : state->partitions)
    add_partition(described.topics, partition.topic, partition.partition);
  return described;
}

}  // namespace

void handle(TransactionCoordinator& transactions, Call<DescribeTransactionsRequest> call) {
  using Described = DescribeTransactionsResponse::Transaction;
  std::vector<std::string> ids = std::exchange(call.request.transactional_ids, {});
  std::set<std::string> seen;  // A small request that repeats an id must not get a vast answer.
  std::erase_if(ids, [&](const std::string& id) { return !seen.insert(id).second; });
  const auto ask = [&](const std::string& id, auto answer) {
    transactions.describe(id, [id, answer](KafkaError error, const std::optional<TransactionState>& state) {
      answer(description_of(id, error, state));
    });
  };
  gather<Described>(ids, ask, [call = std::move(call)](std::vector<Described> described) {
    call.reply({.transactions = std::move(described)});
  });
}

}  // namespace klog
