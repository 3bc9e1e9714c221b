#include "libklog/broker/handlers/handlers.h"
#include "libklog/broker/topic_rules.h"

namespace klog {
namespace {

using enum KafkaError;

std::optional<int32_t> partition_count(const Broker& broker, const CreateTopicsRequest::Topic& asked) {
  if (asked.placements.empty()) {
    if (asked.replicas != -1 && asked.replicas != 1)
      refuse(invalid_replication_factor, "{} replicas were asked for, and there is 1 broker", asked.replicas);
    return asked.partitions == -1 ? std::nullopt : std::optional(asked.partitions);
  }
  if (asked.partitions != -1 || asked.replicas != -1)
    refuse(invalid_request, "give either an assignment or counts");
  std::vector<bool> is_placed(asked.placements.size());
  for (const CreateTopicsRequest::Placement& placement : asked.placements) {
    check_placement(broker, placement.brokers);
    const auto number = static_cast<size_t>(placement.partition);
    if (number >= is_placed.size() || is_placed[number])
      refuse(invalid_replica_assignment, "partitions must count up from 0");
    is_placed[number] = true;
  }
  return static_cast<int32_t>(is_placed.size());
}

void create(Broker& broker, const CreateTopicsRequest::Topic& asked, bool validate_only,
            CreateTopicsResponse::Topic& answer) {
  TopicChange change{.partitions = partition_count(broker, asked)};
  check_new_topic(broker, asked.name, change);
  for (const auto& [name, value] : asked.settings)
    change.set[name] = checked_setting(name, value, SettingScope::topic);
  if (!validate_only) {
    broker.admin()->create(asked.name, change);
    answer.id = Uuid::parse(broker.topics.get(asked.name)->topic.id);
  }
  answer.partitions = change.partitions.value_or(broker.directory.default_partition_count());
  answer.replicas = 1;
  answer.settings.emplace();
  for (const auto& setting : describe_settings(broker, &change.set))
    answer.settings->push_back({setting.name, setting.value, false, setting.source});
}

}  // namespace

CreateTopicsResponse handle(Broker& broker, const Call<CreateTopicsRequest>& call) {
  std::map<std::string_view, int> mentions;
  for (const CreateTopicsRequest::Topic& asked : call.request.topics) ++mentions[asked.name];
  CreateTopicsResponse response;
  for (const CreateTopicsRequest::Topic& asked : call.request.topics) {
    const int count = std::exchange(mentions[asked.name], 0);
    if (count == 0) continue;
    CreateTopicsResponse::Topic answer{.name = asked.name};
    attempt(broker.log, [&] {
      if (count > 1) refuse(invalid_request, "the request names the topic twice");
      create(broker, asked, call.request.validate_only, answer);
    }).write_to(answer);
    response.topics.push_back(std::move(answer));
  }
  return response;
}

}  // namespace klog
