#include "libklog/broker/handlers/group_handlers.h"

namespace klog {

DeleteGroupsResponse handle(GroupCoordinator& groups, const Call<DeleteGroupsRequest>& call) {
  DeleteGroupsResponse response;
  for (const std::string& name : std::set(call.request.groups.begin(), call.request.groups.end()))
    response.groups.push_back({name, groups.attempt([&] { groups.remove(name); })});
  return response;
}

}  // namespace klog
