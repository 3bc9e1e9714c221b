#include "libklog/base/escape.h"
#include "libklog/broker/handlers/group_handlers.h"

namespace klog {
namespace {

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

void handle(GroupCoordinator& groups, Call<DescribeGroupsRequest> call) {
  using Group = DescribeGroupsResponse::Group;
  const std::vector<std::string> names = without_repeats(std::exchange(call.request.groups, {}));
  const bool tells_not_found = call.version() >= DescribeGroupsRequest::first_version_with_not_found;
  const auto describe = [&](const std::string& name, auto answer) {
    const auto reply = [name, tells_not_found, answer](KafkaError error,
                                                       std::optional<GroupSummary> summary) {
      Group group{.error = error, .group = name, .state = "Dead"};
      if (summary && !summary->consumer) {
        fill_in(group, std::move(*summary));
      } else if (error == KafkaError::none && tells_not_found) {
        group.error = KafkaError::group_id_not_found;
        group.message =
            fmt::format("the group {} {}", quote(name), summary ? "is not a classic group" : "was not found");
      }
      answer(std::move(group));
    };
    groups.describe(name, reply);
  };
  gather<Group>(names, describe, [call = std::move(call)](std::vector<Group> described) {
    fill_in_operations(call, described);
    call.reply({.groups = std::move(described)});
  });
}

}  // namespace klog
