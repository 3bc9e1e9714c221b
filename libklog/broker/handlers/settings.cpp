#include "libklog/broker/handlers/settings.h"

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/broker/handlers/reassignments.h"
#include "libklog/broker/handlers/topic_rules.h"
#include "libklog/broker/quotas/move_throttles.h"
#include "libklog/format/file_names.h"
#include "libklog/storage/topic/broker_names.h"

namespace klog {
namespace {

using enum KafkaError;

/// Kafka's numbers for the types of settings.
int8_t type_number(const Setting& setting) {
  enum : int8_t { boolean = 1, string = 2, int32 = 3, int64 = 5, real = 6, list = 7 };
  switch (setting.type) {
    case SettingType::ratio: return real;
    case SettingType::one_of: return setting.choices == "true,false" ? boolean : string;
    case SettingType::some_of:
    case SettingType::groups:
    case SettingType::text: return list;
    default: return setting.max <= INT32_MAX ? int32 : int64;
  }
}

}  // namespace

std::string checked_setting(std::string_view name, const std::optional<std::string>& value,
                            SettingScope scope) {
  if (!value) refuse(invalid_config, "{} cannot be null", quote(name));
  return refusing_with(invalid_config, [&] { return normalize_setting(name, *value, scope); });
}

DescribedSettings describe_settings(const Properties& defaults, const Properties* own) {
  DescribedSettings described;
  for (const Setting& setting : all_settings()) {
    if (own != nullptr && setting.only_for_directory) continue;
    const std::string name(setting.name);
    const std::string broker_name = broker_name_of(name);
    DescribeConfigsResponse::Setting one{.name = own != nullptr ? name : broker_name,
                                         .type = type_number(setting)};
    if (own != nullptr && own->contains(name))
      one.synonyms.push_back({name, own->at(name), SettingSource::topic});
    if (defaults.contains(name))
      one.synonyms.push_back({broker_name, defaults.at(name), SettingSource::cluster});
    one.synonyms.push_back({broker_name, std::string(setting.default_value), SettingSource::built_in});
    one.value = one.synonyms.front().value;
    one.source = one.synonyms.front().source;
    described.push_back(std::move(one));
  }
  return described;
}

SettingsResource::SettingsResource(MetadataCache& cache, ResourceType type, std::string name)
    : cache_(cache), type_(type), name_(std::move(name)) {
  const BrokerId self = cache.roster()->self.id;
  if (is_topic()) {
    refusing_with(invalid_topic, [&] { check_topic_name(name_); });
  } else if (type != ResourceType::broker || (!name_.empty() && name_ != fmt::to_string(self))) {
    refuse(invalid_request, "only topics and broker {} have settings", self);
  }
  own_ = before_ = is_topic() ? cache.get(name_)->topic.settings : cache.defaults();
}

std::string SettingsResource::setting_of(const std::string& name) const {
  if (is_topic()) return std::string(refusing_with(invalid_config, [&] { return find_setting(name).name; }));
  const auto setting = topic_setting_of(name);
  if (!setting) refuse(invalid_config, "{} cannot be changed while the broker runs", quote(name));
  return std::string(*setting);
}

bool SettingsResource::is_throttle(const std::string& name) const {
  return !is_topic() && is_throttle_setting(name);
}

bool SettingsResource::is_list(const std::string& name) const {
  if (is_throttle(name)) return false;
  const SettingType type = find_setting(setting_of(name)).type;
  return type == SettingType::some_of || type == SettingType::text || type == SettingType::groups;
}

std::string SettingsResource::value_of(const std::string& name) const {
  const std::string setting = setting_of(name);
  Properties given = own_;
  given.merge(cache_.defaults());
  return given.try_emplace(setting, find_setting(setting).default_value).first->second;
}

void SettingsResource::set(const std::string& name, const std::optional<std::string>& value) {
  if (is_throttle(name)) {
    const auto rate = parse_integer<int64_t>(trim(value.value_or("")));
    if (!rate || *rate < 0) refuse(invalid_config, "{} must be a whole number from 0 up", name);
    throttles_[name] = rate;
    return;
  }
  const std::string setting = setting_of(name);
  own_[setting] = set_[setting] =
      checked_setting(setting, value, is_topic() ? SettingScope::topic : SettingScope::directory);
}

void SettingsResource::unset(const std::string& name) {
  if (is_throttle(name)) return throttles_[name].reset();
  // As in Kafka, it is no error to delete what a topic cannot have.
  if (is_topic() && error_from([&] { find_setting(name); })) return;
  const std::string setting = setting_of(name);
  own_.erase(setting);
  set_.erase(setting);
}

/// Kafka's clients do not know the maintenance interval, and must not turn maintenance on by leaving it out.
void SettingsResource::unset_all() {
  std::erase_if(own_, [](const auto& setting) { return setting.first != maintenance_interval_setting; });
  set_.clear();
  if (is_topic()) return;
  for (const auto name : {leader_throttle_setting, follower_throttle_setting, log_dir_throttle_setting})
    unset(std::string(name));
}

/// Stores only what the client has named, so that a change that someone else has made meanwhile stays. That
/// includes a value that holds already: it may have come from a copy's source or a server's flag, and is now
/// chosen here.
void SettingsResource::write_to(MetadataStore& store) const {
  TopicChange change{.set = set_};
  for (const auto& [name, value] : before_) {
    if (!own_.contains(name)) change.unset.push_back(name);
  }
  if (!is_topic()) {
    if (!throttles_.empty()) write_throttles_to(store);
    if (throttles_.empty() || !change.set.empty() || !change.unset.empty()) store.alter_defaults(change);
    return;
  }
  store.alter_topic(name_, change, {});
  const auto has_changed = [&](std::string_view name) {
    return value_in(own_, name) != value_in(before_, name);
  };
  if (has_changed(throttled_leaders_setting) || has_changed(throttled_followers_setting))
    rethrottle_moves(cache_, store, {name_});
}

void SettingsResource::write_throttles_to(MetadataStore& store) const {
  bool has_changed = false;
  store.edit_document(file_name::quotas, [&](const std::string& content) {
    QuotaTable table = QuotaTable::decode(content);
    QuotaRates& rates = table.brokers[name_];
    const QuotaRates before = rates;
    for (const auto& [name, rate] : throttles_) {
      rates.erase(name);
      if (rate) rates.emplace(name, *rate);
    }
    has_changed = has_changed || rates != before;
    return rates == before ? content : table.encode();
  });
  if (has_changed) rethrottle_moves(cache_, store, topics_with_throttled_replicas(cache_));
}

}  // namespace klog
