#include "tools/mirror/options.h"

#include "libklog/base/escape.h"
#include "libklog/format/file_names.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/completion.h"
#include "tools/shared/cli/metrics_option.h"
#include "tools/shared/copying/copy_options.h"

namespace klog {
namespace {

std::string parse_mirror_name(const std::string& text) {
  if (!is_topic_name(text)) {
    fail(ErrorCode::invalid_argument, "{} is no name; use up to 249 letters, digits, '.', '_' and '-'",
         quote(text));
  }
  return text;
}

}  // namespace

void MirrorCommandOptions::declare(Command& command) {
  command.argument("SOURCE", "A topic or a log directory: a path or a URL.", store(source_text))
      .completes(complete_target);
  command
      .argument("DEST", "A log directory, or for one topic its new name in one: a path or a URL.",
                store(destination_text))
      .completes(complete_target);
  command
      .option("--topics", "REGEX", "Of a log directory, only the topics whose whole name matches.",
              [this](const std::string& text) { topics.emplace(text); })
      .completes(complete_topic_name);
  command.flag("--once", "Copy what is there now, and exit.", mirror.once);
  command.flag("--groups", "Move each group to the record that is its next at the source.", mirror.groups);
  command.option("--since", "TIME", "Begin each partition at its first record of this time or later.",
                 store(mirror.since, parse_time));
  command.option("--until", "TIME", "With --once or --verify: end each partition before such a record.",
                 store(mirror.until, parse_end_time));
  command.option("--name", "NAME", "Keep a position of its own under this name, to copy records again.",
                 store(mirror.name, parse_mirror_name));
  declare_settings(command, mirror.topics, "A setting for DEST's topics, new or not. Repeatable.");
  declare_replicas(command, mirror.topics);
  command.flag("--add-partitions", "Add the partitions that a topic of DEST lacks.", mirror.adds_partitions);
  command.flag("--allow-expiry", "Copy also what DEST's retention will delete at once.",
               mirror.allows_expiry);
  command.flag("--one-way", "Copy also the records that a mirror has brought from DEST.", mirror.is_one_way);
  command.flag("--dry-run", "Print the plan, and change nothing.", dry_run)
      .excludes({"--report", "--metrics"});
  command.flag("--verify", "Compare every record of both sides, and change nothing.", verify)
      .excludes({"--dry-run", "--groups", "--setting", "--replicas", "--add-partitions", "--allow-expiry",
                 "--throttle"});
  declare_throttle(command, mirror.throttle);
  declare_report(command, report);
  command.flag("--json", "With --report or --dry-run: print one JSON object a line.", json);
  urls.declare(command);
  UrlOptions::declare_side(command, "--source-config", "Such a file for SOURCE alone.", source_config);
  UrlOptions::declare_side(command, "--dest-config", "Such a file for DEST alone.", destination_config);
  declare_metrics(command, metrics);
  declare_verbose(command);
  command.epilogue = R"(
It stores its position in DEST, together with the records. However it has
ended, the same command goes on, and copies no record twice.

Examples:
  klog-mirror /mnt/backup kafka://broker:9092 --once --groups
  klog-mirror kafka://old:9092 tcp://new:7450 --groups
  klog-mirror data/orders data/replay --once --since 2h --until 1h
)";
}

Target MirrorCommandOptions::source() const {
  Target target = urls.with_file(source_config).existing(source_text);
  if (topics && target.kind != Target::Kind::directory)
    fail(ErrorCode::invalid_argument, "--topics narrows a log directory, and {} is none", target.path);
  target.topics = topics;
  return target;
}

/// A path that does not exist yet is a topic only if the source is one, and the path has a directory before
/// its name and no slash after it.
Target MirrorCommandOptions::destination(const Target& from) const {
  const std::string& text = destination_text;
  if (const auto url = urls.with_file(destination_config).resolve(text)) return *url;
  if (mirror.topics.replicas > 1)
    fail(ErrorCode::invalid_argument, "a path holds exactly one replica; more need a cluster");
  FileSystem& fs = real_file_system();
  if (from.kind == Target::Kind::directory || text.ends_with('/')) return parse_as_log_directory(fs, text);
  std::optional<Target> existing;
  unless_error(ErrorCode::not_found, [&] { existing = parse_existing_path(text); });
  if (existing) return *existing;
  return text.find('/') == std::string::npos ? parse_as_directory(text) : parse_topic_to_create(fs, text);
}

}  // namespace klog
