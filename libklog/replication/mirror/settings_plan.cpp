#include "libklog/replication/mirror/settings_plan.h"

#include <array>

#include "libklog/base/text.h"
#include "libklog/storage/topic/copied_settings.h"
#include "libklog/storage/topic/setting_catalog.h"

namespace klog {
namespace {

constexpr std::string_view timestamp_type_setting = "message.timestamp.type";
constexpr std::string_view max_message_setting = "max.message.bytes";

/// These depend on the number of the source's brokers, on their ids, or on their storage.
constexpr auto settings_of_brokers = std::to_array<std::string_view>(
    {"follower.replication.throttled.replicas", "leader.replication.throttled.replicas",
     "local.retention.bytes", "local.retention.ms", "min.insync.replicas", "remote.log.copy.disable",
     "remote.log.delete.on.disable", "remote.storage.enable"});

/// These decide which records a topic takes and keeps, so they go along also where the source inherits them.
constexpr auto settings_of_records =
    std::to_array<std::string_view>({"cleanup.policy", "delete.retention.ms", max_message_setting,
                                     "min.compaction.lag.ms", "retention.bytes", "retention.ms"});

Properties with_defaults(Properties own, const Properties& defaults) {
  own.insert(defaults.begin(), defaults.end());
  return own;
}

Properties settings_of_source(const TopicFacts& facts) {
  if (!facts.source.has_policy) return {{"retention.ms", "-1"}};
  return with_defaults(facts.source.settings, facts.source_defaults);
}

int64_t number_in(const Properties& settings, std::string_view name) {
  return parse_integer<int64_t>(value_in(settings, name)).value();
}

bool is_refused_by_kafka(const Properties& settings, std::string_view name) {
  if (name == "segment.bytes") return number_in(settings, name) < mib;
  return name == "flush.on.ack" || name == keep_unread_setting;
}

Properties settings_for_new_topic(const TopicFacts& facts) {
  const Properties all = settings_of_source(facts);
  Properties settings;
  for (const auto& [name, value] : all) {
    const bool is_wanted = facts.source.settings.contains(name)
                               ? std::ranges::count(settings_of_brokers, name) == 0
                               : std::ranges::count(settings_of_records, name) > 0;
    if (is_wanted && !(facts.destination_may_be_kafka && is_refused_by_kafka(all, name)))
      settings[name] = value;
  }
  settings.merge(shield_from_defaults(facts, settings, facts.destination_defaults));
  return settings;
}

/// Refuses the differences from the source that the user has not asked for with -c.
void compare_with_source(const TopicFacts& facts, const Properties& settings, const Properties& asked,
                         std::vector<std::string>& refusals) {
  if (!asked.contains(timestamp_type_setting) && value_in(settings, timestamp_type_setting) != "CreateTime") {
    refusals.push_back(fmt::format(
        "would replace the records' timestamps; pass -c {0}=CreateTime, or -c {0}=LogAppendTime to let it",
        timestamp_type_setting));
  }
  if (!facts.source.has_policy) return;
  const Properties source = settings_of_source(facts);
  const int64_t needed = number_in(source, max_message_setting);
  if (const int64_t limit = number_in(settings, max_message_setting);
      limit < needed && !asked.contains(max_message_setting)) {
    refusals.push_back(fmt::format("takes batches of {0} bytes, and its source of {1}; pass -c {2}={1}",
                                   limit, needed, max_message_setting));
  }
  const std::string_view policy = value_in(settings, "cleanup.policy");
  const std::string_view wanted = value_in(source, "cleanup.policy");
  if (!asked.contains("cleanup.policy") && !policy.empty() &&
      deletes_sooner("cleanup.policy", policy, wanted)) {
    refusals.push_back(
        fmt::format("would delete records that its source keeps; pass -c cleanup.policy={}, or "
                    "-c cleanup.policy={} to let it",
                    wanted, policy));
  }
}

void compare_with_records(const TopicFacts& facts, const TopicSettings& settings, bool allows_expiry,
                          std::vector<std::string>& refusals) {
  const Duration age = facts.oldest ? facts.now - *facts.oldest : Duration(0);
  if (!settings.log_append_time && age > settings.max_timestamp_behind) {
    refusals.push_back(
        fmt::format("takes no records that are {} old; pass -c message.timestamp.before.max.ms={}",
                    format_duration(age), INT64_MAX));
  }
  if (allows_expiry || !settings.deletes) return;
  // klog's built-in retention also counts from the write.
  const bool goes_by_timestamps =
      !settings.log_append_time && (facts.destination_may_be_kafka || is_chosen(settings.retention_origin));
  if (goes_by_timestamps && settings.retention && age > *settings.retention) {
    refusals.push_back(
        fmt::format("keeps records for {}, and would delete at once those that are up to {} old; pass "
                    "-c retention.ms=-1, --since or --allow-expiry",
                    format_duration(*settings.retention), format_duration(age)));
  }
  if (settings.retention_bytes && facts.most_bytes_in_partition > *settings.retention_bytes) {
    refusals.push_back(
        fmt::format("keeps {} in a partition, and would delete at once a part of {}; pass "
                    "-c retention.bytes=-1, --since or --allow-expiry",
                    format_size(*settings.retention_bytes), format_size(facts.most_bytes_in_partition)));
  }
}

}  // namespace

Properties shield_from_defaults(const TopicFacts& facts, const Properties& own, const Properties& defaults) {
  const Properties source = settings_of_source(facts);
  Properties shield;
  for (const auto& [name, inherited] : defaults) {
    if (own.contains(name)) continue;
    if (name == timestamp_type_setting && inherited != "CreateTime") shield[name] = "CreateTime";
    if (std::ranges::count(settings_of_records, name) == 0) continue;
    const std::string_view wanted = value_in(source, name);
    const bool is_harmful = name == max_message_setting ? number_in(defaults, name) < number_in(source, name)
                                                        : deletes_sooner(name, inherited, wanted);
    if (is_harmful) shield[name] = wanted;
  }
  return shield;
}

SettingsPlan plan_settings(const TopicFacts& facts, const MirrorOptions& options) {
  SettingsPlan plan{.creates = !facts.destination};
  const Properties asked = normalize_settings(options.topics.set);
  const int32_t count = facts.source.partition_count();
  Properties own;
  if (plan.creates) {
    own = with_defaults(asked, settings_for_new_topic(facts));
    plan.change = {.partitions = count, .set = own, .replicas = options.topics.replicas};
  } else if (!facts.destination->has_policy) {
    plan.refusals.emplace_back("does not show its settings; allow describe-configs, or use its broker's URL");
    return plan;
  } else {
    const Properties present = settings_in_force(*facts.destination, facts.destination_defaults);
    own = with_defaults(asked, present);
    for (const auto& [name, value] : asked) {
      if (!present.contains(name) || present.at(name) != value) plan.change.set[name] = value;
    }
    const int32_t count_there = facts.destination->partition_count();
    if (count_there < count) plan.change.partitions = count;
    if (plan.change.partitions && !facts.is_mirrored && !options.adds_partitions) {
      plan.refusals.push_back(fmt::format("has {}, and its source has {}; pass --add-partitions",
                                          count_of(count_there, "partition"), count));
    }
  }
  compare_with_source(facts, with_defaults(own, facts.destination_defaults), asked, plan.refusals);
  compare_with_records(facts, TopicSettings(own, facts.destination_defaults), options.allows_expiry,
                       plan.refusals);
  return plan;
}

}  // namespace klog
