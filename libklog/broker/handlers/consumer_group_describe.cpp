#include "libklog/base/escape.h"
#include "libklog/broker/handlers/group_handlers.h"

namespace klog {
namespace {

using ConsumerGroupAnswer = ConsumerGroupDescribeResponse;

/// It leaves out a topic that has been deleted.
ConsumerGroupAnswer::Assignment described_partitions(const AssignedPartitions& partitions,
                                                     const std::map<RawTopicId, std::string>& names) {
  ConsumerGroupAnswer::Assignment described;
  auto& topics = described.topics;
  for (const PartitionById& id : partitions) {
    const auto name = names.find(id.topic);
    if (name == names.end()) continue;
    if (topics.empty() || topics.back().id.bytes != id.topic)
      topics.push_back({Uuid{id.topic}, name->second});
    topics.back().partitions.push_back(id.partition);
  }
  return described;
}

ConsumerGroupAnswer::Group described_consumer_group(const std::string& name, const GroupSummary& summary) {
  using Type = ConsumerGroupAnswer::MemberType;
  const ConsumerGroupSummary& consumer = summary.consumer.value();
  ConsumerGroupAnswer::Group group{.group = name,
                                   .state = std::string(summary.state_name()),
                                   .epoch = consumer.records.epoch.value_or(0),
                                   .target_epoch = consumer.records.target_epoch.value_or(0),
                                   .assignor = std::string(consumer.assignor)};
  for (const auto& [id, member] : consumer.records.members) {
    const MemberProfile& profile = member.profile.value();
    const CurrentAssignment& current = member.current.value();
    group.members.push_back({id, profile.instance_id, profile.rack, current.epoch, profile.client_id,
                             profile.client_host, std::vector(profile.topics.begin(), profile.topics.end()),
                             profile.pattern, described_partitions(current.assigned, consumer.topic_names),
                             described_partitions(member.target.value(), consumer.topic_names),
                             profile.classic ? Type::classic : Type::consumer});
  }
  return group;
}

ConsumerGroupAnswer::Group consumer_group_answer(const std::string& name, KafkaError error,
                                                 const std::optional<GroupSummary>& summary) {
  if (error != KafkaError::none) return {.error = error, .group = name};
  if (summary && summary->consumer) return described_consumer_group(name, *summary);
  return {.error = KafkaError::group_id_not_found,
          .message = summary ? fmt::format("the group {} is not a consumer group", quote(name))
                             : fmt::format("the group {} was not found", quote(name)),
          .group = name};
}

}  // namespace

void handle(GroupCoordinator& groups, Call<ConsumerGroupDescribeRequest> call) {
  using Group = ConsumerGroupAnswer::Group;
  const std::vector<std::string> names = without_repeats(std::exchange(call.request.groups, {}));
  const auto describe = [&](const std::string& name, auto answer) {
    if (name.empty()) return answer(Group{.error = KafkaError::invalid_group_id});
    groups.describe(name, [name, answer](KafkaError error, const std::optional<GroupSummary>& summary) {
      answer(consumer_group_answer(name, error, summary));
    });
  };
  gather<Group>(names, describe, [call = std::move(call)](std::vector<Group> described) {
    fill_in_operations(call, described);
    call.reply({.groups = std::move(described)});
  });
}

}  // namespace klog
