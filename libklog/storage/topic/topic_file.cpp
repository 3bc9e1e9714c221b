#include "libklog/storage/topic/topic_file.h"

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "libklog/format/checksum.h"
#include "libklog/format/envelope.h"
#include "libklog/storage/topic/setting_catalog.h"

namespace klog {
namespace {

constexpr int64_t topic_file_version = 1;
constexpr std::string_view seal_mark = "# crc32c=";

std::string take(Properties& properties, const std::string& name) {
  auto line = properties.extract(name);
  if (!line) fail(ErrorCode::bad_input, "the line {}=... is missing", name);
  return std::move(line.mapped());
}

int64_t take_number(Properties& properties, const std::string& name, int64_t max) {
  const std::string text = take(properties, name);
  const auto number = parse_integer<int64_t>(text);
  if (!number || *number < 1 || *number > max)
    fail(ErrorCode::bad_input, "{} cannot be {}", name, quote(text));
  return *number;
}

/// Without the comment and the quotes that people are used to from other files. No setting's value has any.
std::string_view bare_value(std::string_view value) {
  value = trim(value.substr(0, value.find('#')));
  const bool is_quoted =
      value.size() >= 2 && value.back() == value.front() && (value[0] == '"' || value[0] == '\'');
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

void check_any_seal(Bytes file) {
  if (!file.starts_with(seal_mark) || file == seal_settings_file(file.substr(file.find('\n') + 1))) return;
  fail(ErrorCode::damaged,
       "it is a copy of a cluster's settings, and no longer matches the checksum in its first line; "
       "a node that serves replaces it, and otherwise you may check the settings and delete that line");
}

Properties parse_versioned(Bytes file) {
  check_any_seal(file);
  Properties properties;
  for (const auto& [name, value] : parse_properties(file)) properties[to_lower(name)] = bare_value(value);
  check_format_version(take_number(properties, "version", INT64_MAX), topic_file_version);
  return properties;
}

/// A bad setting in a file is not the fault of whoever runs the tool.
Properties checked(const Properties& settings, SettingScope scope) {
  try {
    return normalize_settings(settings, scope);
  } catch (const Error& error) {
    throw Error(ErrorCode::bad_input, error.what());
  }
}

}  // namespace

// The count stands last, so that a file that was cut short is refused instead of read with other settings.
std::string encode_topic_file(const Topic& topic) {
  return fmt::format("version={}\nid={}\n{}partitions={}\n", topic_file_version, topic.id,
                     encode_properties(topic.settings), topic.partition_count());
}

Topic parse_topic_file(std::string_view name, Bytes file) {
  Properties properties = parse_versioned(file);
  Topic topic{.name = std::string(name), .id = take(properties, "id")};
  topic.set_partition_count(static_cast<int32_t>(take_number(properties, "partitions", max_partitions)));
  topic.settings = checked(properties, SettingScope::topic);
  return topic;
}

std::string encode_defaults_file(const Properties& defaults) {
  return fmt::format("version={}\n{}", topic_file_version, encode_properties(defaults));
}

Properties parse_defaults_file(Bytes file) { return checked(parse_versioned(file), SettingScope::directory); }

std::string seal_settings_file(Bytes text) {
  return fmt::format("{}{:08x}\n{}", seal_mark, crc32c(text), text);
}

}  // namespace klog
