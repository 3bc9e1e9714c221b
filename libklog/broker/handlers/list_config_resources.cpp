#include <set>

#include "libklog/broker/handlers/topic_handlers.h"

namespace klog {

/// Loggers, groups and clients' metrics have no settings in klog, so none of them is listed.
ListConfigResourcesResponse handle(MetadataCache& cache, const Call<ListConfigResourcesRequest>& call) {
  ListConfigResourcesResponse response;
  if (call.version() == 0) return response;
  const std::set<ResourceType> known{ResourceType::topic, ResourceType::broker, ResourceType::broker_logger,
                                     ResourceType::client_metrics, ResourceType::group};
  const std::vector<ResourceType>& types = call.request.types;
  const std::set<ResourceType> asked = types.empty() ? known : std::set(types.begin(), types.end());
  if (!std::ranges::includes(known, asked)) return {.error = KafkaError::unsupported_version};
  if (asked.contains(ResourceType::broker)) {
    const auto roster = cache.roster();
    for (const auto& [id, broker] : roster->brokers)
      response.resources.push_back({fmt::to_string(id), ResourceType::broker});
  }
  if (asked.contains(ResourceType::topic)) {
    for (const std::string& name : cache.topic_names())
      response.resources.push_back({name, ResourceType::topic});
  }
  return response;
}

}  // namespace klog
