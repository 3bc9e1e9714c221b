#include "libklog/broker/handlers/node_handlers.h"
#include "libklog/protocol/api_error.h"

namespace klog {
namespace {

using enum KafkaError;
using Coordinator = FindCoordinatorResponse::Coordinator;

Coordinator find(MetadataCache& cache, MetadataStore& store, const Notify& log,
                 const Call<FindCoordinatorRequest>& call, const std::string& key) {
  const bool is_group = call.request.key_type == FindCoordinatorRequest::group_key;
  if (!is_group && call.request.key_type != FindCoordinatorRequest::transaction_key)
    return {.key = key, .error = invalid_request};

  int32_t coordinator = -1;
  const Outcome outcome = attempt(log, [&] {
    coordinator = is_group ? store.coordinator_of(key) : store.transaction_coordinator_of(key);
  });
  const auto addresses = cache.roster()->addresses_for(call.peer().advertised);
  const auto found = addresses.find(coordinator);
  if (found == addresses.end())
    return {.key = key, .error = coordinator_not_available, .message = outcome.message};
  return {key, coordinator, found->second.host, found->second.port};
}

}  // namespace

FindCoordinatorResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                               const Call<FindCoordinatorRequest>& call) {
  if (call.version() < 4) {
    const Coordinator found = find(cache, store, log, call, call.request.key);
    return {0, found.error, found.message, found.node, found.host, found.port};
  }
  FindCoordinatorResponse response;
  for (const std::string& key : call.request.keys)
    response.coordinators.push_back(find(cache, store, log, call, key));
  return response;
}

}  // namespace klog
