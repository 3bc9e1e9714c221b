#include "libklog/broker/handlers/group_handlers.h"

namespace klog {

OffsetCommitResponse handle(GroupCoordinator& groups, const Call<OffsetCommitRequest>& call) {
  const OffsetCommitRequest& request = call.request;
  std::map<TopicPartition, KafkaError> refused;
  GroupOffsets offsets;
  Partitions oversized;

  const KafkaError error = groups.attempt([&] {
    for (const auto& [name, partitions] : request.topics) {
      const Topic topic = groups.directory().find_topic(name).value_or(Topic());
      for (const OffsetCommitRequest::Partition& asked : partitions) {
        const TopicPartition id{name, asked.partition};
        const std::string metadata = asked.metadata.value_or("");
        if (!topic.has_partition(id.partition)) {
          refused[id] = KafkaError::unknown_topic_or_partition;
        } else if (std::ssize(metadata) > groups.limits().max_offset_metadata_bytes) {
          oversized.insert(id);
        } else {
          offsets[id] = {{asked.offset, asked.leader_epoch, metadata}, topic.id};
        }
      }
    }
    if (offsets.empty() && oversized.empty()) return;
    const Caller caller{request.member_id, request.instance_id, request.generation};
    groups.commit(request.group, caller, offsets);
    // Only now: as in Kafka, a caller who may not commit at all hears that first.
    for (const TopicPartition& id : oversized) refused[id] = KafkaError::offset_metadata_too_large;
  });

  return {.topics = answer_each(request.topics, [&](const std::string& topic, const auto& asked) {
            const auto found = refused.find({topic, asked.partition});
            return PartitionOutcome{asked.partition, found == refused.end() ? error : found->second};
          })};
}

}  // namespace klog
