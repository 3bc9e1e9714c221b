#include "libklog/broker/handlers/transaction_handlers.h"
#include "libklog/coordinator/runtime/client_pattern.h"
#include "libklog/coordinator/transactions/transaction_coordinator.h"
#include "libklog/protocol/api_error.h"

namespace klog {
namespace {

bool is_name_of_status(std::string_view name) {
  for (int number = 0; number <= static_cast<int>(TransactionStatus::complete_abort); ++number) {
    if (name == name_of(static_cast<TransactionStatus>(number))) return true;
  }
  return name == "Dead" || name == "PrepareEpochFence";  // Kafka has these for a moment, in memory.
}

}  // namespace

void handle(TransactionCoordinator& transactions, Call<ListTransactionsRequest> call) {
  const ListTransactionsRequest& request = call.request;
  std::optional<ClientPattern> pattern;
  try {
    if (request.pattern && !request.pattern->empty()) pattern.emplace(*request.pattern);
  } catch (const ApiError& refusal) {
    return call.reply({.error = refusal.error()});
  }
  auto filter = [states = std::set<std::string, std::less<>>(request.states.begin(), request.states.end()),
                 producers = std::set<int64_t>(request.producer_ids.begin(), request.producer_ids.end()),
                 longer_than = Duration(request.longer_than_ms),
                 now = wall_clock()](const TransactionState& state) {
    return (states.empty() || states.contains(name_of(state.status))) &&
           (producers.empty() || producers.contains(state.producer_id)) &&
           (longer_than < Duration(0) || state.start_time < now - longer_than);
  };
  transactions.list(std::move(filter), [call = std::move(call), pattern](
                                           KafkaError error, const TransactionCoordinator::Listed& listed) {
    ListTransactionsResponse response{.error = error, .unknown_states = call.request.states};
    std::erase_if(response.unknown_states, is_name_of_status);
    for (const auto& [id, state] : listed) {
      if (!pattern || pattern->matches(id))
        response.transactions.push_back({id, state.producer_id, std::string(name_of(state.status))});
    }
    call.reply(std::move(response));
  });
}

}  // namespace klog
