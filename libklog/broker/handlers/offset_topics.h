#pragma once

#include <map>

#include "libklog/broker/handlers/call.h"
#include "libklog/metadata/store/metadata_cache.h"

namespace klog {

/// The topics of an OffsetCommit or an OffsetFetch, which its newest versions name by their ids. It finds
/// those topics and authorizes them, since authorize() knows only names.
class OffsetTopics {
 public:
  struct Entry {
    KafkaError error = KafkaError::none;  ///< For all of the topic's partitions.
    std::string name = {};
    std::string stored_id = {};  ///< The Topic::id of the topic that an id has led to.
  };

  template <typename Request, typename Partition>
  OffsetTopics(MetadataCache& cache, const Call<Request>& call, const ByTopic<Partition>& asked,
               AccessOperation operation) {
    const bool is_by_id = call.version() >= Request::first_version_by_id;
    for (const PerTopic<Partition>& topic : asked)
      entries_[topic.name] = is_by_id ? Entry{KafkaError::unknown_topic_id} : Entry{.name = topic.name};
    if (is_by_id) find_by_id(cache, call.permits, operation);
  }

  /// Takes the PerTopic::name of one of the topics that were asked for.
  const Entry& at(const std::string& asked) const { return entries_.at(asked); }

 private:
  void find_by_id(MetadataCache& cache, const std::optional<Permits>& permits, AccessOperation operation);

  std::map<std::string, Entry> entries_;
};

}  // namespace klog
