#include "libklog/broker/handlers/handlers.h"
#include "libklog/storage/partition/log_bounds.h"

namespace klog {
namespace {

Offset trim(Broker& broker, const TopicPartition& id, Offset before) {
  if (!broker.topics.get(id)->settings.deletes)
    refuse(KafkaError::policy_violation, "the cleanup.policy of {} lacks delete", id.topic);
  const Partition partition = broker.directory.partition(id);
  const Offset end = find_extent(partition).end;
  if (before == Offset(-1)) before = end;
  if (before < Offset(0) || before > end)
    refuse(KafkaError::offset_out_of_range, "{} has no offset {}", id, before);
  broker.admin()->trim(id, before);
  broker.feeds.changed(id);
  return find_log_start(partition);
}

}  // namespace

DeleteRecordsResponse handle(Broker& broker, const Call<DeleteRecordsRequest>& call) {
  return {.topics = answer_each(call.request.topics, [&](const std::string& topic,
                                                         const DeleteRecordsRequest::Partition& asked) {
            DeleteRecordsResponse::Partition answer{.partition = asked.partition};
            answer.error = attempt(broker.log, [&] {
                             answer.log_start = trim(broker, {topic, asked.partition}, asked.before);
                           }).error;
            return answer;
          })};
}

}  // namespace klog
