#include "libklog/client/remote/group_descriptions.h"

#include "libklog/format/offsets_topic.h"
#include "libklog/protocol/messages/consumer_group_describe.h"

namespace klog {
namespace {

DescribeGroupsResponse::Group in_classic_form(const ConsumerGroupDescribeResponse::Group& group) {
  if (group.error == KafkaError::topic_authorization_failed)
    return {.group = group.group, .state = std::string(state_with_hidden_members)};
  DescribeGroupsResponse::Group classic{group.error, group.group, group.state,
                                        std::string(consumer_protocol_type), group.assignor};
  for (const auto& member : group.members) {
    std::vector<TopicPartition> partitions;
    for (const auto& topic : member.assignment.topics) {
      for (const int32_t number : topic.partitions) partitions.push_back({topic.name, number});
    }
    classic.members.push_back({.id = member.id,
                               .instance_id = member.instance_id,
                               .client_id = member.client_id,
                               .client_host = member.client_host,
                               .assignment = {encode_consumer_assignment(partitions)}});
  }
  return classic;
}

}  // namespace

std::vector<DescribeGroupsResponse::Group> ask_group_descriptions(Cluster& cluster, int32_t coordinator,
                                                                  std::span<const std::string> names) {
  DescribeGroupsRequest request;
  request.groups.assign(names.begin(), names.end());
  std::vector<DescribeGroupsResponse::Group> groups = cluster.call(coordinator, std::move(request)).groups;

  // DescribeGroups does not know the groups of the consumer protocol.
  std::map<std::string, DescribeGroupsResponse::Group*> unknown;
  ConsumerGroupDescribeRequest second;
  for (DescribeGroupsResponse::Group& group : groups) {
    if (group.error == KafkaError::group_id_not_found) group = {.group = group.group, .state = "Dead"};
    if (group.error != KafkaError::none || group.state != "Dead") continue;
    unknown[group.group] = &group;
    second.groups.push_back(group.group);
  }
  if (unknown.empty()) return groups;
  // An older server lacks the request, or has it switched off. It has no such groups then.
  ConsumerGroupDescribeResponse response;
  unless_error(ErrorCode::unsupported, [&] { response = cluster.call(coordinator, std::move(second)); });
  for (const auto& group : response.groups) {
    const bool is_absent =
        group.error == KafkaError::group_id_not_found || group.error == KafkaError::unsupported_version;
    if (!is_absent && unknown.contains(group.group)) *unknown.at(group.group) = in_classic_form(group);
  }
  return groups;
}

}  // namespace klog
