#include "libklog/broker/handlers/group_handlers.h"

namespace klog {

LeaveGroupResponse handle(GroupCoordinator& groups, const Call<LeaveGroupRequest>& call) {
  const LeaveGroupRequest& request = call.request;
  const bool names_one = call.version() < 3;
  const std::vector<LeaveGroupRequest::Member> leaving =
      names_one ? std::vector<LeaveGroupRequest::Member>{{request.member_id}} : request.members;

  LeaveGroupResponse response;
  response.error = groups.attempt([&] {
    for (const LeaveGroupRequest::Member& member : leaving) {
      const GroupError error = groups.leave(request.group, {member.id, member.instance_id});
      response.members.push_back({member.id, member.instance_id, kafka_error_of(error)});
    }
  });
  if (names_one && !response.members.empty()) response.error = response.members.front().error;
  return response;
}

}  // namespace klog
