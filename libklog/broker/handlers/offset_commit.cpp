#include "libklog/broker/handlers/group_handlers.h"
#include "libklog/broker/handlers/offset_topics.h"

namespace klog {

void handle(GroupCoordinator& groups, MetadataCache& cache, Call<OffsetCommitRequest> call) {
  const OffsetCommitRequest& request = call.request;
  OffsetTopics topics(cache, call, request.topics, AccessOperation::read);
  GroupOffsets offsets;
  for (const auto& [name, partitions] : request.topics) {
    const OffsetTopics::Entry& topic = topics.at(name);
    if (topic.error != KafkaError::none) continue;
    for (const OffsetCommitRequest::Partition& asked : partitions) {
      offsets[{topic.name, asked.partition}] = {
          {asked.offset, asked.leader_epoch, asked.metadata.value_or("")}, topic.stored_id};
    }
  }
  const std::string group = request.group;
  const Caller caller{request.member_id, request.instance_id, request.generation,
                      call.version() >= OffsetCommitRequest::first_version_with_member_epochs};
  const Reply<PartitionErrors> reply = [call = std::move(call), topics = std::move(topics)](
                                           KafkaError error, const PartitionErrors& errors) {
    const auto answer = [&](const std::string& name, const auto& asked) {
      const OffsetTopics::Entry& topic = topics.at(name);
      if (topic.error != KafkaError::none) return PartitionOutcome{asked.partition, topic.error};
      const auto found = errors.find({topic.name, asked.partition});
      return PartitionOutcome{asked.partition, found == errors.end() ? error : found->second};
    };
    call.reply({.topics = answer_each(call.request.topics, answer)});
  };
  groups.commit(group, caller, std::move(offsets), reply);
}

}  // namespace klog
