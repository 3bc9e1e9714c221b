#include "libklog/broker/handlers/group_handlers.h"

namespace klog {
namespace {

/// The bits of read, delete and describe: all that there is to do with a group.
constexpr int32_t all_group_operations = (1 << 3) | (1 << 6) | (1 << 8);

void fill_in(DescribeGroupsResponse::Group& group, GroupSummary summary) {
  group.state = summary.state_name();
  group.protocol_type = summary.metadata.protocol_type;
  // During a rebalance, what was agreed on no longer holds.
  const bool is_stable = summary.state == GroupState::stable;
  if (is_stable) group.protocol = summary.metadata.protocol.value_or("");
  for (GroupMember& member : summary.metadata.members) {
    group.members.push_back({member.id, member.instance_id, member.client_id, member.client_host});
    if (!is_stable) continue;
    group.members.back().metadata = {std::move(member.subscription)};
    group.members.back().assignment = {std::move(member.assignment)};
  }
}

}  // namespace

DescribeGroupsResponse handle(GroupCoordinator& groups, const Call<DescribeGroupsRequest>& call) {
  DescribeGroupsResponse response;
  std::set<std::string_view> answered;  // Or a small request could ask for a vast answer.
  for (const std::string& name : call.request.groups) {
    if (!answered.insert(name).second) continue;
    DescribeGroupsResponse::Group group{.group = name, .state = "Dead"};
    group.error = groups.attempt([&] {
      if (auto summary = groups.describe(name)) fill_in(group, std::move(*summary));
    });
    if (call.request.wants_operations) group.operations = all_group_operations;
    response.groups.push_back(std::move(group));
  }
  return response;
}

}  // namespace klog
