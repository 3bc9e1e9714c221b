#include "libklog/broker/handlers/group_handlers.h"

namespace klog {

void handle(GroupCoordinator& groups, Call<SyncGroupRequest> call) {
  SyncGroupRequest& request = call.request;
  Sync sync{
      {request.member_id, request.instance_id, request.generation}, request.protocol_type, request.protocol};
  for (SyncGroupRequest::Assignment& share : std::exchange(request.assignments, {}))
    sync.shares.push_back({std::move(share.member_id), std::move(share.assignment.bytes)});

  const KafkaError error = groups.attempt([&] {
    groups.sync(request.group, std::move(sync), [call](SyncResult result) {
      call.reply({.error = kafka_error_of(result.error),
                  .protocol_type = std::move(result.protocol_type),
                  .protocol = std::move(result.protocol),
                  .assignment = {std::move(result.assignment)}});
    });
  });
  if (error != KafkaError::none) call.reply({.error = error});
}

}  // namespace klog
