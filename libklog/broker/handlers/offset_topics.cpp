#include "libklog/broker/handlers/offset_topics.h"

namespace klog {

void OffsetTopics::find_by_id(MetadataCache& cache, const std::optional<Permits>& permits,
                              AccessOperation operation) {
  std::vector<std::string> ids;
  ids.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) ids.push_back(id);
  const bool has_looked = best_effort("the client hears that it should try again", [&] {
    for (const auto& named : cache.names_of(ids)) {
      const auto found = cache.find_known_by_id(named.first);
      if (!found) continue;
      const Topic& topic = found->topic;
      const bool is_allowed = !permits || permits->grant(operation, ResourceKind::topic, topic.name);
      entries_[named.first] = {is_allowed ? KafkaError::none : KafkaError::topic_authorization_failed,
                               topic.name, topic.id};
    }
  });
  if (has_looked) return;
  for (auto& [id, entry] : entries_) entry.error = KafkaError::coordinator_not_available;
}

}  // namespace klog
