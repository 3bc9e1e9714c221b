#include "libklog/group/consumer/topic_source.h"

#include <map>

namespace klog {

AssignedPartitions with_topic_ids(const std::vector<TopicPartition>& partitions, TopicSource& source) {
  std::map<std::string, std::optional<TopicShape>> shapes;
  AssignedPartitions found;
  for (const TopicPartition& id : partitions) {
    const auto [known, is_new] = shapes.try_emplace(id.topic);
    std::optional<TopicShape>& shape = known->second;
    if (is_new) shape = source.find(id.topic);
    if (shape) found.insert({shape->id, id.partition});
  }
  return found;
}

std::vector<TopicPartition> with_topic_names(const AssignedPartitions& partitions,
                                             const std::set<std::string>& candidates, TopicSource& source) {
  std::vector<TopicPartition> named;
  if (partitions.empty()) return named;
  for (const std::string& name : candidates) {
    const auto shape = source.find(name);
    if (!shape) continue;
    for (auto id = partitions.lower_bound({shape->id, 0}); id != partitions.end() && id->topic == shape->id;
         ++id)
      named.push_back({name, id->partition});
  }
  return named;
}

}  // namespace klog
