#include "tools/append/existing_topic.h"

#include <algorithm>

#include "libklog/storage/topic/group_list.h"
#include "libklog/storage/topic/setting_catalog.h"
#include "tools/shared/cli/messages.h"

namespace klog {
namespace {

template <typename Limit>
bool is_tighter(const std::optional<Limit>& limit, const std::optional<Limit>& other) {
  return limit && (!other || *limit < *other);
}

/// Whether the setting `name` of `wanted` would keep records that `actual` deletes.
bool would_keep_more(std::string_view name, const TopicSettings& wanted, const TopicSettings& actual) {
  const bool expires = actual.deletes && (actual.retention || actual.retention_bytes);
  if (name == "cleanup.policy") return (expires && !wanted.deletes) || (actual.compacts && !wanted.compacts);
  if (name == "retention.ms") return expires && is_tighter(actual.retention, wanted.retention);
  if (name == "retention.bytes") return expires && is_tighter(actual.retention_bytes, wanted.retention_bytes);
  if (name == keep_unread_setting)
    return expires && !std::ranges::includes(actual.keep_unread, wanted.keep_unread);
  if (name == "delete.retention.ms")
    return actual.compacts && actual.delete_retention < wanted.delete_retention;
  return name == "min.compaction.lag.ms" && actual.compacts &&
         actual.min_compaction_lag < wanted.min_compaction_lag;
}

}  // namespace

void check_existing_topic(const Topic& topic, const TopicSettings& in_force, const TopicChange& asked) {
  std::vector<std::string> ignored;
  if (asked.partitions > topic.partition_count())
    ignored.push_back(fmt::format("--partitions {}", *asked.partitions));
  const Properties settings = normalize_settings(asked.set);
  bool endangers_records = false;
  for (const auto& [name, value] : settings) {
    const auto own = topic.settings.find(name);
    const bool inherits = own == topic.settings.end();
    if (!topic.has_policy || (!inherits && own->second == value)) continue;
    ignored.push_back(fmt::format("-c {}={}", name, asked.set.at(name)));
    // A topic's own value is somebody's later choice, which must not stop the jobs that once made it.
    if (inherits && would_keep_more(name, TopicSettings(settings), in_force)) endangers_records = true;
  }
  if (ignored.empty()) return;
  const std::string advice =
      fmt::format("to change it, run klog-topic alter with {}", fmt::join(ignored, " "));
  if (endangers_records) {
    fail(ErrorCode::condition_failed, "the topic {} exists, and would delete records sooner than -c asks; {}",
         topic.name, advice);
  }
  warn(fmt::format("the topic {} exists, and stays as it is; {}", topic.name, advice));
}

}  // namespace klog
