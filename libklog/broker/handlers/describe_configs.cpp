#include <set>

#include "libklog/broker/handlers/topic_handlers.h"
#include "libklog/protocol/held_back_synonym.h"
#include "libklog/storage/topic/copied_settings.h"

namespace klog {
namespace {

/// Each answer takes some KiB, and a request can ask for one in a few bytes.
constexpr size_t max_resources = 10'000;

/// The default of min.insync.replicas depends on the topic.
void show_majority(const TopicMetadata& topic, DescribedSettings& settings) {
  for (auto& setting : settings) {
    if (setting.name == "min.insync.replicas" && setting.source == SettingSource::built_in)
      setting.value = setting.synonyms.back().value = std::to_string(topic.record->partitions[0].min_in_sync);
  }
}

DescribedSettings describe_topic_settings(const Properties& defaults, const TopicMetadata& served) {
  const Topic& topic = served.topic;
  const Properties inherited = topic.copied ? defaults : Properties();
  const Properties in_force = settings_in_force(topic, inherited);
  auto settings = describe_settings(defaults, &in_force);
  show_majority(served, settings);
  for (const auto& [name, value] : held_back_limits(topic, inherited)) {
    const SettingSource source =
        topic.settings.contains(name) ? SettingSource::topic : SettingSource::built_in;
    std::ranges::find(settings, name, &DescribeConfigsResponse::Setting::name)
        ->synonyms.push_back({std::string(held_back_prefix) + name, value, source});
  }
  return settings;
}

/// Adds the throttles that are set for `broker`, or for all brokers.
void add_throttles(Quotas& quotas, const std::string& broker, DescribedSettings& settings) {
  quotas.look_again();
  const auto table = quotas.table();
  std::map<std::string, std::vector<DescribeConfigsResponse::Synonym>> synonyms;
  const auto take = [&](const std::string& owner, SettingSource source) {
    if (!table->brokers.contains(owner)) return;
    for (const auto& [name, rate] : table->brokers.at(owner))
      synonyms[name].push_back({name, fmt::to_string(rate), source});
  };
  if (!broker.empty()) take(broker, SettingSource::broker);
  take("", SettingSource::cluster);
  constexpr int8_t int64_type = 5;
  for (const auto& [name, all] : synonyms) {
    const DescribeConfigsResponse::Synonym& first = all.front();
    settings.push_back(
        {.name = name, .value = first.value, .source = first.source, .synonyms = all, .type = int64_type});
  }
}

DescribedSettings settings_for(MetadataCache& cache, const DescribedSettings& fixed, Quotas& quotas,
                               const DescribeConfigsRequest::Resource& asked, bool with_synonyms) {
  const SettingsResource resource(cache, asked.type, asked.name);
  auto settings = resource.is_topic() ? describe_topic_settings(cache.defaults(), *cache.get(asked.name))
                                      : describe_settings(cache.defaults(), nullptr);
  if (!resource.is_topic()) {
    settings.insert(settings.end(), fixed.begin(), fixed.end());
    add_throttles(quotas, asked.name, settings);
  }
  std::erase_if(settings, [&](const DescribeConfigsResponse::Setting& setting) {
    // A broker without a name stands for what was set for the whole cluster.
    if (asked.name.empty() && setting.source != SettingSource::cluster) return true;
    return asked.names && !asked.names->empty() && std::ranges::count(*asked.names, setting.name) == 0;
  });
  if (!with_synonyms) {
    for (auto& setting : settings) setting.synonyms = std::vector<DescribeConfigsResponse::Synonym>();
  }
  return settings;
}

}  // namespace

DescribeConfigsResponse handle(MetadataCache& cache, const DescribedSettings& fixed, Quotas& quotas,
                               const Notify& log, const Call<DescribeConfigsRequest>& call) {
  if (call.request.resources.size() > max_resources)
    fail(ErrorCode::too_large, "it names more than {} resources", max_resources);
  DescribeConfigsResponse response;
  std::set<std::pair<ResourceType, std::string_view>> answered;
  for (const DescribeConfigsRequest::Resource& asked : call.request.resources) {
    if (call.exchange->is_abandoned()) break;
    if (!answered.emplace(asked.type, asked.name).second) continue;
    DescribeConfigsResponse::Resource answer{.type = asked.type, .name = asked.name};
    attempt(log, [&] {
      answer.settings = settings_for(cache, fixed, quotas, asked, call.request.wants_synonyms);
    }).write_to(answer);
    response.resources.push_back(std::move(answer));
  }
  return response;
}

}  // namespace klog
