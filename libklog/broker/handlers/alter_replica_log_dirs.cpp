#include "libklog/broker/handlers/node_handlers.h"
#include "libklog/protocol/api_error.h"

namespace klog {

/// A broker has one log directory, so a replica can only be asked to be where it is. A plan for
/// kafka-reassign-partitions may ask that, and the tool repeats the request until the replica has arrived.
AlterReplicaLogDirsResponse handle(const LogDirectory& directory, MetadataCache& cache, const Notify& log,
                                   const Call<AlterReplicaLogDirsRequest>& call) {
  const std::string own_path = path_for_clients(directory);
  AlterReplicaLogDirsResponse response;
  for (const AlterReplicaLogDirsRequest::Directory& asked : call.request.directories) {
    const auto answer = [&](const std::string& topic, int32_t number) {
      const Outcome outcome = attempt(log, [&] {
        if (asked.path != own_path) refuse(KafkaError::log_dir_not_found, "the log directory is another");
        if (!cache.get(topic)->partition(number).is_holder(cache.roster()->self.id))
          refuse(KafkaError::replica_not_available, "this broker has no replica of the partition");
      });
      return PartitionOutcome{number, outcome.error};
    };
    for (auto& topic : answer_each(asked.topics, answer)) response.topics.push_back(std::move(topic));
  }
  std::erase_if(response.topics, [](const auto& topic) { return topic.partitions.empty(); });
  return response;
}

}  // namespace klog
