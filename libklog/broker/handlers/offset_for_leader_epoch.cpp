#include "libklog/broker/handlers/handlers.h"

namespace klog {

/// A lone broker has only ever had its present epoch, which ends where the log does.
OffsetForLeaderEpochResponse handle(Broker& broker, const Call<OffsetForLeaderEpochRequest>& call) {
  return {.topics =
              answer_each(call.request.topics,
                          [&](const std::string& name, const OffsetForLeaderEpochRequest::Partition& asked) {
                            OffsetForLeaderEpochResponse::Partition answer{.partition = asked.partition};
                            const TopicPartition id{name, asked.partition};
                            answer.error = attempt(broker.log, [&] {
                                             const auto topic = broker.topics.get(id);
                                             check_leader_epoch(*topic, asked.current_leader_epoch);
                                             const bool has_epochs = topic->leader_epoch >= LeaderEpoch(0);
                                             if (asked.leader_epoch < LeaderEpoch(0) ||
                                                 (has_epochs && asked.leader_epoch > topic->leader_epoch))
                                               return;
                                             answer.end = find_extent(broker.directory.partition(id)).end;
                                             answer.leader_epoch = asked.leader_epoch;
                                           }).error;
                            return answer;
                          })};
}

}  // namespace klog
