#include "libklog/storage/topic/topic_settings.h"

#include "libklog/base/text.h"
#include "libklog/storage/topic/group_list.h"
#include "libklog/storage/topic/setting_catalog.h"

namespace klog {

TopicSettings::TopicSettings(const Properties& own, const Properties& defaults) {
  Properties given = own;
  given.insert(defaults.begin(), defaults.end());
  const auto origin = [&](std::string_view name) {
    if (own.contains(name)) return SettingOrigin::topic;
    return defaults.contains(name) ? SettingOrigin::directory : SettingOrigin::built_in;
  };
  const auto text = [&](std::string_view name) { return value_in(given, name); };
  const auto number = [&](std::string_view name) { return parse_integer<int64_t>(text(name)).value(); };

  segment_bytes = number("segment.bytes");
  segment_age = Duration(number("segment.ms"));
  segment_jitter = Duration(number("segment.jitter.ms"));
  segment_index_bytes = number("segment.index.bytes");
  index_interval_bytes = number("index.interval.bytes");
  max_message_bytes = number("max.message.bytes");
  if (const std::string_view type = text("compression.type"); type != "producer") {
    compression = parse_compression(type == "uncompressed" ? "none" : type);
    const auto level = given.find(fmt::format("compression.{}.level", type));
    if (level != given.end()) compression->level = parse_integer<int>(level->second);
  }
  log_append_time = text("message.timestamp.type") == "LogAppendTime";
  max_timestamp_behind = Duration(number("message.timestamp.before.max.ms"));
  max_timestamp_ahead = Duration(number("message.timestamp.after.max.ms"));
  flush_on_ack = text("flush.on.ack") != "false";

  deletes = text("cleanup.policy").find("delete") != std::string_view::npos;
  if (const int64_t ms = number("retention.ms"); ms >= 0) retention = Duration(ms);
  if (const int64_t bytes = number("retention.bytes"); bytes >= 0) retention_bytes = bytes;
  retention_origin = origin("retention.ms");
  retention_bytes_origin = origin("retention.bytes");
  keep_unread = parse_group_list(text(keep_unread_setting));

  compacts = text("cleanup.policy").find("compact") != std::string_view::npos;
  delete_retention = Duration(number("delete.retention.ms"));
  min_dirty_ratio = parse_real(text("min.cleanable.dirty.ratio")).value();
  min_compaction_lag = Duration(number("min.compaction.lag.ms"));
  max_compaction_lag = Duration(number("max.compaction.lag.ms"));
}

}  // namespace klog
