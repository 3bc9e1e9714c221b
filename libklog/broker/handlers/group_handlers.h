#pragma once

#include "libklog/broker/handlers/call.h"
#include "libklog/coordinator/groups/group_coordinator.h"
#include "libklog/protocol/messages/consumer_group_describe.h"
#include "libklog/protocol/messages/consumer_group_heartbeat.h"
#include "libklog/protocol/messages/delete_groups.h"
#include "libklog/protocol/messages/describe_groups.h"
#include "libklog/protocol/messages/heartbeat.h"
#include "libklog/protocol/messages/join_group.h"
#include "libklog/protocol/messages/leave_group.h"
#include "libklog/protocol/messages/list_groups.h"
#include "libklog/protocol/messages/offset_commit.h"
#include "libklog/protocol/messages/offset_delete.h"
#include "libklog/protocol/messages/offset_fetch.h"
#include "libklog/protocol/messages/sync_group.h"

// The requests about consumer groups. Each handler passes its request to the coordinator, and answers when
// the coordinator does.

namespace klog {

void handle(GroupCoordinator& groups, Call<JoinGroupRequest> call);
void handle(GroupCoordinator& groups, Call<SyncGroupRequest> call);
void handle(GroupCoordinator& groups, Call<HeartbeatRequest> call);
void handle(GroupCoordinator& groups, Call<LeaveGroupRequest> call);
void handle(GroupCoordinator& groups, Call<ConsumerGroupHeartbeatRequest> call);

void handle(GroupCoordinator& groups, MetadataCache& cache, Call<OffsetCommitRequest> call);
void handle(GroupCoordinator& groups, MetadataCache& cache, Call<OffsetFetchRequest> call);
void handle(GroupCoordinator& groups, Call<OffsetDeleteRequest> call);

void handle(GroupCoordinator& groups, Call<DescribeGroupsRequest> call);
void handle(GroupCoordinator& groups, Call<ConsumerGroupDescribeRequest> call);
void handle(GroupCoordinator& groups, Call<ListGroupsRequest> call);
void handle(GroupCoordinator& groups, Call<DeleteGroupsRequest> call);

// What the two requests that describe groups share.

/// A small request that repeats a name must not get a vast answer.
inline std::vector<std::string> without_repeats(std::vector<std::string> names) {
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

template <typename Request, typename Group>
void fill_in_operations(const Call<Request>& call, std::vector<Group>& groups) {
  if (!call.request.wants_operations) return;
  for (Group& group : groups) {
    if (group.error == KafkaError::none)
      group.operations = call.authorized_operations(ResourceKind::group, group.group);
  }
}

}  // namespace klog
