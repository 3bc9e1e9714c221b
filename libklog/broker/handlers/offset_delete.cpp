#include "libklog/broker/handlers/group_handlers.h"

namespace klog {

OffsetDeleteResponse handle(GroupCoordinator& groups, const Call<OffsetDeleteRequest>& call) {
  OffsetDeleteResponse response;
  response.error = groups.attempt([&] {
    Partitions known;
    for (const auto& [name, numbers] : call.request.topics) {
      const Topic topic = groups.directory().find_topic(name).value_or(Topic());
      for (const int32_t number : numbers) {
        if (topic.has_partition(number)) known.insert({name, number});
      }
    }
    const Partitions in_use = groups.remove_offsets(call.request.group, known);
    response.topics = answer_each(call.request.topics, [&](const std::string& topic, int32_t number) {
      if (!known.contains({topic, number}))
        return PartitionOutcome{number, KafkaError::unknown_topic_or_partition};
      if (in_use.contains({topic, number}))
        return PartitionOutcome{number, KafkaError::group_subscribed_to_topic};
      return PartitionOutcome{number};
    });
  });
  return response;
}

}  // namespace klog
