#include "libklog/broker/handlers/handlers.h"

namespace klog {

DescribeClusterResponse handle(Broker& broker, const Call<DescribeClusterRequest>& call) {
  if (call.request.endpoint_type != 1)
    return {.error = KafkaError::unsupported_endpoint_type, .message = "this is a broker"};
  const BrokerRoster roster = broker.catalog->roster(call.peer());
  DescribeClusterResponse response{.cluster_id = roster.cluster_id, .controller = roster.controller};
  for (const auto& [id, address] : roster.brokers)
    response.brokers.push_back({id, address.host, address.port});
  return response;
}

}  // namespace klog
