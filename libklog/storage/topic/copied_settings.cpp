#include "libklog/storage/topic/copied_settings.h"

#include <array>

#include "libklog/storage/topic/setting_catalog.h"

namespace klog {
namespace {

constexpr auto limit_names = std::to_array<std::string_view>({"retention.bytes", "retention.ms"});

bool keeps_old(const Topic& topic) { return topic.copied && topic.copied->keeps_old; }

/// A source's "no limit" deletes nothing, so it holds on the copy like a setting of its own.
bool is_no_limit(std::string_view value) { return value.starts_with('-'); }

/// A limit of the source stays only where it shields the topic from a stricter default.
Properties without_limits_of_source(const Topic& topic, const Properties& defaults) {
  Properties settings = topic.settings;
  for (const auto& [name, value] : limits_from_source(topic)) {
    if (!defaults.contains(name) || !deletes_sooner(name, value_in(defaults, name), value))
      settings.erase(name);
  }
  return settings;
}

}  // namespace

Properties limits_from_source(const Topic& topic) {
  Properties limits;
  if (!keeps_old(topic)) return limits;
  for (const std::string_view name : limit_names) {
    const auto limit = topic.settings.find(name);
    if (limit != topic.settings.end() && !is_no_limit(limit->second) &&
        !topic.copied->set_here.contains(name))
      limits.insert(*limit);
  }
  return limits;
}

void set_copied_settings(Topic& topic, CopiedSettings copied) {
  topic.settings = copied.set_here;
  topic.settings.insert(copied.of_source.begin(), copied.of_source.end());
  topic.copied = std::move(copied);
}

CopiedSettings migrate_copied_settings(const Properties& settings, const Properties& defaults) {
  CopiedSettings copied{.of_source = settings};
  for (const std::string_view name : limit_names) {
    // This limit has shielded the copy from a stricter default, which an upgrade must not let loose on it.
    const auto limit = settings.find(name);
    if (limit != settings.end() && !is_no_limit(limit->second) && defaults.contains(name) &&
        deletes_sooner(name, value_in(defaults, name), limit->second))
      copied.set_here.insert(*limit);
  }
  return copied;
}

Properties held_back_limits(const Topic& topic, const Properties& defaults) {
  Properties held;
  if (!keeps_old(topic)) return held;
  const Properties own = without_limits_of_source(topic, defaults);
  for (const std::string_view name : limit_names) {
    const std::string_view value = value_in(topic.settings, name);
    if (!own.contains(name) && !defaults.contains(name) && !is_no_limit(value)) held.emplace(name, value);
  }
  return held;
}

Properties settings_in_force(const Topic& topic, const Properties& defaults) {
  Properties settings = without_limits_of_source(topic, defaults);
  for (const auto& [name, value] : held_back_limits(topic, defaults)) settings[name] = "-1";
  return settings;
}

TopicSettings resolve_settings(const Topic& topic, const Properties& defaults) {
  TopicSettings settings(without_limits_of_source(topic, defaults), defaults);
  if (!keeps_old(topic)) return settings;
  if (settings.retention_origin == SettingOrigin::built_in) {
    settings.retention.reset();
    settings.retention_origin = SettingOrigin::held_back;
  }
  if (settings.retention_bytes_origin == SettingOrigin::built_in)
    settings.retention_bytes_origin = SettingOrigin::held_back;
  return settings;
}

}  // namespace klog
