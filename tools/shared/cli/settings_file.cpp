#include "tools/shared/cli/settings_file.h"

#include <algorithm>
#include <array>

#include "libklog/base/error.h"
#include "libklog/base/text.h"
#include "libklog/format/java_properties.h"

namespace klog {
namespace {

/// To Java, a password that has slipped onto a line of its own is a name too, and messages would show it.
bool looks_like_a_setting(const JavaProperty& property, std::string_view name) {
  constexpr auto single_words = std::to_array<std::string_view>(
      {"acks", "debug", "enabled_events", "listeners", "log_level", "partitioner", "retries"});
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") != std::string_view::npos)
    return false;
  const auto dots = std::ranges::count(name, '.');
  if (dots == 0) return std::ranges::count(single_words, name) > 0;
  return property.has_separator || !property.value.empty() || dots > 1;
}

}  // namespace

Properties parse_settings_file(Bytes file) {
  Properties settings;
  for (const JavaProperty& property : parse_java_properties(file)) {
    const std::string name = to_lower(property.name);
    if (!looks_like_a_setting(property, name))
      fail(ErrorCode::bad_input, "line {} is not NAME=VALUE, with the name of a setting", property.line);
    settings[name] = property.value;
  }
  return settings;
}

}  // namespace klog
