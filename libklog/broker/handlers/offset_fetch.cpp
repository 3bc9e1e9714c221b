#include "libklog/broker/handlers/group_handlers.h"

namespace klog {
namespace {

ByTopic<int32_t> partitions_of(const GroupOffsets& offsets) {
  ByTopic<int32_t> topics;
  for (const auto& [id, commit] : offsets) {
    if (topics.empty() || topics.back().name != id.topic) topics.push_back({id.topic});
    topics.back().partitions.push_back(id.partition);
  }
  return topics;
}

OffsetFetchResponse::Group fetch(GroupCoordinator& groups, const std::string& group,
                                 const std::optional<ByTopic<int32_t>>& asked) {
  GroupOffsets offsets;
  const KafkaError error = groups.attempt([&] { offsets = groups.offsets(group); });
  // The oldest version has no error for the whole group, so each partition carries it too.
  const auto answer = [&](const std::string& topic, int32_t partition) -> OffsetFetchResponse::Partition {
    const auto found = offsets.find({topic, partition});
    if (found == offsets.end()) return {.partition = partition, .error = error};
    const Commit& commit = found->second;
    return {partition, commit.offset, commit.leader_epoch, commit.metadata};
  };
  return {group, answer_each(asked ? *asked : partitions_of(offsets), answer), error};
}

}  // namespace

OffsetFetchResponse handle(GroupCoordinator& groups, const Call<OffsetFetchRequest>& call) {
  if (call.version() < 8) {
    OffsetFetchResponse::Group only = fetch(groups, call.request.group, call.request.topics);
    return {.topics = std::move(only.topics), .error = only.error};
  }
  OffsetFetchResponse response;
  std::set<std::string_view> answered;  // Or a small request could ask for a vast answer.
  for (const OffsetFetchRequest::Group& asked : call.request.groups) {
    if (answered.insert(asked.group).second)
      response.groups.push_back(fetch(groups, asked.group, asked.topics));
  }
  return response;
}

}  // namespace klog
