#include "libklog/coordinator/groups/visible_topics.h"

#include "libklog/coordinator/runtime/client_pattern.h"

namespace klog {

std::optional<TopicShape> VisibleTopics::find(const std::string& name) {
  const auto found = metadata_.find(name);
  if (!found) return std::nullopt;
  return TopicShape{metadata_.id_of(*found).bytes, found->topic.partition_count()};
}

std::set<std::string> VisibleTopics::match(const std::string& pattern) {
  const ClientPattern compiled(pattern);
  std::set<std::string> topics;
  for (std::string& name : metadata_.topic_names()) {
    if (compiled.matches(name) && (!viewer_.may_describe || viewer_.may_describe(name)))
      topics.insert(topics.end(), std::move(name));
  }
  return topics;
}

}  // namespace klog
