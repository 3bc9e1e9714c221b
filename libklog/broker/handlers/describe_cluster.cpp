#include "libklog/broker/handlers/node_handlers.h"
#include "libklog/protocol/api_error.h"

namespace klog {

DescribeClusterResponse handle(MetadataCache& cache, const Call<DescribeClusterRequest>& call) {
  if (const int8_t type = call.request.endpoint_type; type != 1) {
    return {.error = type == 2 ? KafkaError::mismatched_endpoint_type : KafkaError::unsupported_endpoint_type,
            .message = "this is a broker"};
  }
  auto response = describe_brokers<DescribeClusterResponse>(*cache.roster(), call.peer());
  if (call.request.wants_operations) response.operations = call.authorized_operations(ResourceKind::cluster);
  return response;
}

ClusterStateResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                            const Call<ClusterStateRequest>& /*call*/) {
  ClusterStateResponse response;
  attempt(log, [&] {
    const auto [view, is_current] = store.cluster_state();
    response.reaches_zookeeper = is_current;
    response.broker = cache.roster()->self.id;
    response.cluster_id = view->cluster_id;
    if (view->controller) response.controller = view->controller->broker;
    for (const auto& [id, record] : view->brokers) response.brokers.push_back(record);
    for (const auto& [name, topic] : view->topics) response.topics.push_back(*topic);
    response.members.emplace(view->members.begin(), view->members.end());
  }).write_to(response);
  return response;
}

}  // namespace klog
