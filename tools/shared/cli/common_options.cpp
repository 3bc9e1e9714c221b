#include "tools/shared/cli/common_options.h"

#include "libklog/base/escape.h"
#include "libklog/base/text.h"
#include "tools/shared/cli/completion.h"
#include "tools/shared/cli/messages.h"

namespace klog {
namespace {

template <typename Integer>
Integer parse_natural(const std::string& text) {
  const auto number = parse_integer<Integer>(trim(text));
  if (!number || *number < 0) {
    fail(ErrorCode::invalid_argument, "{} is not a whole number from 0 to {}", quote(text),
         std::numeric_limits<Integer>::max());
  }
  return *number;
}

}  // namespace

int64_t parse_count(const std::string& text) { return parse_natural<int64_t>(text); }
int32_t parse_partition_number(const std::string& text) { return parse_natural<int32_t>(text); }
Offset parse_offset(const std::string& text) { return Offset(parse_count(text)); }
Timestamp parse_time(const std::string& text) { return parse_time_argument(text, wall_clock()); }

Timestamp parse_end_time(const std::string& text) {
  return parse_time_argument(text, wall_clock(), ClockChange::range_end);
}

std::string parse_separator(const std::string& text) {
  if (text.empty()) fail(ErrorCode::invalid_argument, "a separator cannot be empty");
  return unescape(text);
}

Option& TargetArgument::declare(Command& command, std::string help) {
  command
      .option("--topics", "REGEX", "In a log directory, only the topics whose whole name matches.",
              [this](const std::string& expression) { topics_.emplace(expression); })
      .completes(complete_topic_name);
  return command.argument("TARGET", std::move(help), collect(texts_)).completes(complete_target);
}

std::vector<Target> TargetArgument::resolve_all() const {
  std::vector<Target> targets;
  for (const std::string& text : texts_) {
    targets.push_back(urls_ ? urls_->existing(text) : parse_existing_path(text));
    targets.back().topics = topics_;
  }
  if (topics_ && std::ranges::count(targets, Target::Kind::directory, &Target::kind) == 0) {
    fail(ErrorCode::invalid_argument, "--topics narrows a log directory, and {} is none", texts_.front());
  }
  return targets;
}

void declare_json(Command& command, bool& json) {
  command.flag("--json", "Print one JSON object a line.", json);
}

void declare_verbose(Command& command) {
  command.flag("-v,--verbose", "Say on stderr what was done.", be_verbose);
}

void declare_topic_change(Command& command, TopicChange& change, const std::string& partitions_help,
                          const std::string& setting_help) {
  command.option("--partitions", "N", partitions_help, store(change.partitions, parse_partition_number));
  declare_settings(command, change, setting_help);
}

void declare_replicas(Command& command, TopicChange& change) {
  command.option("--replicas", "N", "Copies of each partition. A path holds 1.",
                 [&change](const std::string& text) {
                   const int64_t count = parse_count(text);
                   if (count < 1 || count > INT16_MAX)
                     fail(ErrorCode::invalid_argument, "a topic has 1 to {} replicas", INT16_MAX);
                   change.replicas = static_cast<int16_t>(count);
                 });
}

void declare_settings(Command& command, TopicChange& change, const std::string& help) {
  command
      .option("-c,--setting", "NAME=VALUE", help,
              [&change](const std::string& assignment) {
                const auto [name, value] = parse_assignment(assignment);
                change.set[std::string(trim(name))] = value;
              })
      .repeatable()
      .completes(complete_setting);
}

}  // namespace klog
