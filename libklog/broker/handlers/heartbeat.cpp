#include "libklog/broker/handlers/group_handlers.h"

namespace klog {

HeartbeatResponse handle(GroupCoordinator& groups, const Call<HeartbeatRequest>& call) {
  const HeartbeatRequest& request = call.request;
  GroupError answer = GroupError::none;
  const KafkaError error = groups.attempt([&] {
    answer = groups.heartbeat(request.group, {request.member_id, request.instance_id, request.generation});
  });
  return {.error = error != KafkaError::none ? error : kafka_error_of(answer)};
}

}  // namespace klog
