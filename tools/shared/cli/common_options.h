#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "libklog/base/timestamp.h"
#include "libklog/client/target.h"
#include "libklog/storage/topic/topic_editor.h"
#include "tools/shared/cli/command.h"
#include "tools/shared/cli/url_options.h"

// Options and values that mean the same in every tool.

namespace klog {

/// From 0 up.
int64_t parse_count(const std::string& text);
int32_t parse_partition_number(const std::string& text);
Offset parse_offset(const std::string& text);
/// A local time that occurs twice is the earlier for parse_time(), and the later for parse_end_time().
Timestamp parse_time(const std::string& text);
Timestamp parse_end_time(const std::string& text);
/// With escapes, and not empty.
std::string parse_separator(const std::string& text);

/// The TARGET argument with --topics.
class TargetArgument {
 public:
  /// Returns the argument, which may be made repeatable.
  Option& declare(Command& command, std::string help);

  /// Without this, a URL is refused.
  void accept_urls(Command& command) { urls_.emplace().declare(command); }
  const UrlOptions& urls() const { return urls_.value(); }

  Target resolve() const { return resolve_all().front(); }
  std::vector<Target> resolve_all() const;

 private:
  std::vector<std::string> texts_;
  std::optional<TopicPattern> topics_;
  std::optional<UrlOptions> urls_;
};

void declare_json(Command& command, bool& json);
/// Turns tell() on.
void declare_verbose(Command& command);
/// --partitions and -c.
void declare_topic_change(Command& command, TopicChange& change, const std::string& partitions_help,
                          const std::string& setting_help);
/// -c alone.
void declare_settings(Command& command, TopicChange& change, const std::string& help);
void declare_replicas(Command& command, TopicChange& change);

}  // namespace klog
