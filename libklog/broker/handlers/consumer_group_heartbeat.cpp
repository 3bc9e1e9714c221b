#include "libklog/base/random.h"
#include "libklog/broker/handlers/group_handlers.h"

namespace klog {
namespace {

ConsumerHeartbeat heartbeat_in(const Call<ConsumerGroupHeartbeatRequest>& call) {
  const ConsumerGroupHeartbeatRequest& request = call.request;
  ConsumerHeartbeat beat{.caller = {request.member_id, request.instance_id, request.member_epoch},
                         .client_id = call.header.client_id.value_or(""),
                         .client_host = "/" + call.peer().host,
                         .rack = request.rack,
                         .pattern = request.pattern,
                         .assignor = request.assignor};
  if (call.version() == 0 && request.member_epoch == member_epoch::joining && request.member_id.empty()) {
    Uuid id;
    store_bytes(id.bytes.data(), random_bytes(id.bytes.size()));
    beat.caller.member_id = id.text();
  }
  if (request.rebalance_timeout_ms != -1) beat.rebalance_timeout_ms = request.rebalance_timeout_ms;
  if (request.topics) beat.topics.emplace(request.topics->begin(), request.topics->end());
  if (request.owned) {
    AssignedPartitions& owned = beat.owned.emplace();
    for (const PartitionsOfTopicId& topic : *request.owned) {
      for (const int32_t number : topic.partitions) owned.insert({topic.id.bytes, number});
    }
  }
  return beat;
}

std::vector<PartitionsOfTopicId> by_topic_id(const AssignedPartitions& partitions) {
  std::vector<PartitionsOfTopicId> topics;
  for (const PartitionById& id : partitions) {
    if (topics.empty() || topics.back().id.bytes != id.topic) topics.push_back({Uuid{id.topic}});
    topics.back().partitions.push_back(id.partition);
  }
  return topics;
}

}  // namespace

void handle(GroupCoordinator& groups, Call<ConsumerGroupHeartbeatRequest> call) {
  const ConsumerHeartbeat beat = heartbeat_in(call);
  const std::string group = std::exchange(call.request, {}).group;
  TopicViewer viewer{call.peer().user};
  if (const auto& local = call.peer().local_user; local && local->uid)
    viewer.user += fmt::format("/{}", *local->uid);
  if (call.permits) {
    // The permits refer to the peer, which the exchange keeps.
    viewer.may_describe = [permits = *call.permits, exchange = call.exchange](const std::string& topic) {
      return permits.has(AccessOperation::describe, ResourceKind::topic, topic);
    };
  }
  const auto interval_ms = static_cast<int32_t>(groups.limits().consumer_heartbeat_interval.count());
  const Reply<HeartbeatResult> reply = [call = std::move(call), id = beat.caller.member_id, interval_ms](
                                           KafkaError error, const HeartbeatResult& result) {
    if (error == KafkaError::none) error = kafka_error_of(result.error);
    if (error != KafkaError::none) return call.reply({.error = error, .message = result.message});
    ConsumerGroupHeartbeatResponse response{.member_id = id, .member_epoch = result.epoch};
    if (result.epoch > 0) response.heartbeat_interval_ms = interval_ms;
    if (result.assignment) response.assignment.emplace().topics = by_topic_id(*result.assignment);
    call.reply(std::move(response));
  };
  groups.consumer_heartbeat(group, beat, viewer, reply);
}

}  // namespace klog
