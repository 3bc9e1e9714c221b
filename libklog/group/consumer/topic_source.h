#pragma once

#include "libklog/format/consumer_group_records.h"

namespace klog {

/// What an assignor needs to know of a topic.
struct TopicShape {
  RawTopicId id = {};
  int32_t partitions = 0;

  bool operator==(const TopicShape&) const = default;
};

/// The topics that there are, as the sender of one request sees them. Looking them up may throw an Error.
class TopicSource {
 public:
  virtual ~TopicSource() = default;

  /// Finds a topic, whatever the sender may see.
  virtual std::optional<TopicShape> find(const std::string& name) = 0;
  /// The topics that the pattern matches and that the sender may see.
  virtual std::set<std::string> match(const std::string& pattern) = 0;
  virtual std::string user() const = 0;
};

// The classic protocol names topics, and the consumer protocol has their ids. Both functions leave out the
// partitions of topics that they do not find.
AssignedPartitions with_topic_ids(const std::vector<TopicPartition>& partitions, TopicSource& source);
std::vector<TopicPartition> with_topic_names(const AssignedPartitions& partitions,
                                             const std::set<std::string>& candidates, TopicSource& source);

}  // namespace klog
