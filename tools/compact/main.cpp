#include "libklog/base/escape.h"
#include "libklog/storage/topic/node_file.h"
#include "libklog/storage/transaction/dead_writers.h"
#include "tools/compact/erase.h"
#include "tools/compact/topic_compaction.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/cli/tool.h"

namespace klog {
namespace {

int64_t parse_memory(const std::string& text) {
  constexpr int64_t least = 64 * kib;
  const int64_t bytes = parse_size(text);
  if (bytes < least) fail(ErrorCode::invalid_argument, "{} is less than {}", quote(text), format_size(least));
  return bytes;
}

ExitStatus pass_over(const LocalTarget& target, const Topic& topic) {
  const std::string why =
      fmt::format("{} {}", target.directory().entry(topic.name),
                  topic.has_policy ? "does not have cleanup.policy=compact" : "has no known cleanup.policy");
  if (target.target().kind != Target::Kind::directory) {
    fail(ErrorCode::unsupported,
         "{}; to lose all but each key's newest record, set that with klog-topic alter, or give --force",
         why);
  }
  tell(why);
  return ExitStatus::done;
}

ExitStatus compact_topic(const CompactOptions& options, const LocalTarget& target, const Topic& topic,
                         PlanReport& report) {
  TopicCompaction compaction(options, target, topic, report);
  if (!compaction.is_forced()) {
    if (!compaction.settings().compacts) return pass_over(target, topic);
    check_settings_are_current(target.directory());
  }
  const auto compact = options.dry_run ? plan_compaction : compact_partition;
  return for_each_partition(target, topic, [&](const PartitionDirectory& partition) {
    compaction.show(partition, compact(partition, compaction.settings(), compaction.options_for(partition)));
    return ExitStatus::done;
  });
}

ExitStatus run(const CompactOptions& options) {
  const Target target = options.target.resolve();
  const bool erases = !options.erased_keys.empty();
  if (target.cluster) {
    if (erases) return erase_on_url(options, target);
    fail(ErrorCode::invalid_argument, "{} is a URL, which only --erase takes; its server does the compacting",
         target.path);
  }
  refuse_read_only(target);
  const LocalTarget local(real_file_system(), target);
  if (!options.dry_run) finish_dead_transactions_or_report(local.directory(), warn);
  if (erases) return erase_on_path(options, target);

  PlanReport report(options.json);
  const ExitStatus status =
      for_each_topic(local, [&](const Topic& topic) { return compact_topic(options, local, topic, report); });
  report.finish();
  return status;
}

void declare(Command& tool, CompactOptions& options) {
  CompactionOptions& compaction = options.compaction;
  options.target.declare(tool, "A log directory, a topic or a partition. With --erase, also a URL.");
  tool.flag("--roll", "Close the active segment first, so that its records count too.", compaction.roll);
  tool.flag("--force", "Ignore the dirty ratio, and on a named topic its cleanup.policy.", compaction.force);
  tool.option("--erase", "KEY", "Remove all values of this key from every replica; exit 4 if one may remain.",
              collect(options.erased_keys))
      .repeatable();
  tool.option("--memory", "SIZE", "Memory for keys; more keys take more passes. Default: 128M.",
              store(compaction.memory_bytes, parse_memory));
  tool.flag("--dry-run", "Print what would become of each segment and why, and change nothing.",
            options.dry_run);
  options.target.accept_urls(tool);
  declare_json(tool, options.json);
  declare_verbose(tool);
  tool.epilogue = R"(
Examples:
  klog-compact data
  klog-compact data/users --roll --force --dry-run
  klog-compact data/users --erase user-17
)";
  tool.run = [&options] { return run(options); };
}

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::CompactOptions options;
  return klog::run_tool("klog-compact", argc, argv,
                        [&](klog::Command& tool) { klog::declare(tool, options); });
}
