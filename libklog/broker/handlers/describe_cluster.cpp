#include "libklog/broker/handlers/handlers.h"

namespace klog {

DescribeClusterResponse handle(Broker& broker, const Call<DescribeClusterRequest>& call) {
  if (call.request.endpoint_type != 1)
    return {.error = KafkaError::unsupported_endpoint_type, .message = "this is a broker"};
  const int32_t self = broker.config.node_id;
  return {.cluster_id = broker.cluster_id,
          .controller = self,
          .brokers = {{self, call.peer().advertised.host, call.peer().advertised.port}}};
}

/// kafka-topics asks before it describes a topic. A lone broker moves no partition.
ListPartitionReassignmentsResponse handle(Broker& /*broker*/,
                                          const Call<ListPartitionReassignmentsRequest>& /*call*/) {
  return {};
}

}  // namespace klog
