#include "libklog/broker/handlers/handlers.h"

namespace klog {

FindCoordinatorResponse handle(Broker& broker, const Call<FindCoordinatorRequest>& call) {
  FindCoordinatorResponse::Coordinator found;
  if (call.request.key_type == 0) {
    found = {"", broker.config.node_id, call.peer().advertised.host, call.peer().advertised.port};
  } else if (call.request.key_type == 1) {
    // The one code that every client takes as final.
    found.error = KafkaError::transactional_id_authorization_failed;
    found.message = "klog does not support transactions; remove transactional.id";
    broker.log(fmt::format("refused a producer from {}: {}", call.peer().host, *found.message));
  } else {
    found.error = KafkaError::invalid_request;
  }
  FindCoordinatorResponse response{0, found.error, found.message, found.node, found.host, found.port};
  for (const std::string& key : call.request.keys) response.coordinators.emplace_back(found).key = key;
  return response;
}

}  // namespace klog
