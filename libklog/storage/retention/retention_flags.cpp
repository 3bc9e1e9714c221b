#include "libklog/storage/retention/retention_flags.h"

#include <algorithm>

#include "libklog/storage/topic/copied_settings.h"

namespace klog {

RetentionLimits limits_under(const RetentionFlags& flags, RetentionScope scope, const Topic& topic,
                             const TopicSettings& settings) {
  RetentionLimits limits = RetentionLimits::of(topic, settings);
  if (!flags.any()) return limits;
  const auto yields = [&](SettingOrigin origin) {
    return scope == RetentionScope::topic || origin != SettingOrigin::topic;
  };
  if (!is_chosen(settings.retention_origin)) limits.max_age.reset();
  limits.counts_from_write = false;
  if (flags.max_age && yields(settings.retention_origin)) limits.max_age = flags.max_age;
  if (flags.max_bytes && yields(settings.retention_bytes_origin)) limits.max_bytes = flags.max_bytes;
  if (scope == RetentionScope::directory) {
    // A flag for a whole directory takes from a copy no more than it would take from the copy's source.
    const TopicSettings source(limits_from_source(topic));
    if (flags.max_age && source.retention_origin == SettingOrigin::topic)
      limits.max_age = std::max(flags.max_age, source.retention);
    if (flags.max_bytes && source.retention_bytes_origin == SettingOrigin::topic)
      limits.max_bytes = std::max(flags.max_bytes, source.retention_bytes);
  }
  const bool keeps_for_ever = is_chosen(settings.retention_origin) && !limits.max_age;
  limits.yields_to_budget = flags.budget && (scope == RetentionScope::topic || !keeps_for_ever);
  return limits;
}

}  // namespace klog
