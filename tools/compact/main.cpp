#include "libklog/base/escape.h"
#include "libklog/client/source/checkpoint_erasure.h"
#include "libklog/storage/compaction/compaction.h"
#include "libklog/storage/compaction/remaining_copies.h"
#include "libklog/storage/topic/node_file.h"
#include "tools/compact/plan_report.h"
#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/cli/tool.h"
#include "tools/shared/output/progress_bar.h"

namespace klog {
namespace {

struct Options {
  TargetArgument target;
  CompactionOptions compaction{.now = {}, .notify = warn, .waiting = tell};
  bool dry_run = false;
  bool json = false;
};

int64_t parse_memory(const std::string& text) {
  constexpr int64_t least = 64 * kib;
  const int64_t bytes = parse_size(text);
  if (bytes < least) fail(ErrorCode::invalid_argument, "{} is less than {}", quote(text), format_size(least));
  return bytes;
}

/// Exit status 0 speaks for whole topics, and a slip must not erase a key from all of them.
void check_erase_target(const LocalTarget& local) {
  const Target& target = local.target();
  if (target.kind == Target::Kind::directory && !target.topics)
    fail(ErrorCode::invalid_argument, "--erase needs a topic, or --topics to choose among those in {}",
         target.path);
  if (local.topic_names().empty())
    fail(ErrorCode::not_found, "--topics matches no topic in {}, so nothing was erased", target.path);
  if (target.partition && local.directory().topic(target.topic).partitions.size() > 1) {
    fail(ErrorCode::invalid_argument, "--erase works on all partitions of a topic; name {}",
         local.directory().entry(target.topic));
  }
}

ExitStatus name_copies(const std::vector<std::string>& places) {
  for (const std::string& place : places) warn(place);
  return places.empty() ? ExitStatus::done : ExitStatus::condition_failed;
}

class Run {
 public:
  explicit Run(const Options& options)
      : options_(options), target_(real_file_system(), options.target.resolve()), report_(options.json) {}

  ExitStatus all_topics() {
    refuse_read_only(target_.target());
    if (erases()) check_erase_target(target_);
    const ExitStatus status = for_each_topic(target_, [&](const Topic& topic) { return one_topic(topic); });
    report_.finish();
    return status;
  }

 private:
  bool erases() const { return !options_.compaction.erase.empty(); }

  ExitStatus one_topic(const Topic& topic) {
    TopicSettings settings = target_.directory().settings_of(topic);
    settings.compacts = settings.compacts && topic.has_policy;
    CompactionOptions compaction = options_.compaction;
    const bool is_named = target_.target().kind != Target::Kind::directory;
    compaction.force = compaction.force && (settings.compacts || is_named);
    if (!settings.compacts && !compaction.force && !erases()) return pass_over(topic, is_named);

    if (!compaction.force && !erases()) check_settings_are_current(target_.directory());
    const ExitStatus status = for_each_partition(target_, topic, [&](const Partition& partition) {
      return one_partition(partition, settings, compaction);
    });
    if (!erases()) return status;
    return worst_of(status, name_copies(find_remaining_copies(target_.directory(), topic, compaction)));
  }

  ExitStatus pass_over(const Topic& topic, bool is_named) const {
    const std::string why = fmt::format(
        "{} {}", target_.directory().entry(topic.name),
        topic.has_policy ? "does not have cleanup.policy=compact" : "has no known cleanup.policy");
    if (is_named) {
      fail(ErrorCode::unsupported,
           "{}; to lose all but each key's newest record, set that with klog-topic alter, or give --force",
           why);
    }
    tell(why);
    return ExitStatus::done;
  }

  ExitStatus one_partition(const Partition& partition, const TopicSettings& settings,
                           CompactionOptions compaction) {
    compaction.now = wall_clock();
    compaction.progress = [&, label = std::string(), shown = std::string()](
                              std::string_view stage, int64_t done, int64_t total) mutable {
      if (stage != shown) label = fmt::format("{}: {}", partition.id(), shown = stage);
      bar_.update(label, done, total);
    };
    std::vector<std::string> places;
    if (erases() && !options_.dry_run) places = erase_from_checkpoints(partition, compaction);
    const CompactionPlan plan =
        (options_.dry_run ? plan_compaction : compact_partition)(partition, settings, compaction);
    if (options_.dry_run || options_.json) report_.add(partition, plan);
    if (!options_.dry_run) tell(summarize(partition, plan));
    if (!erases()) return ExitStatus::done;

    std::ranges::move(find_remaining_copies(partition, compaction), std::back_inserter(places));
    for (const std::string& damage : plan.damage)
      places.push_back("a damaged segment may hold the key: " + damage);
    return name_copies(places);
  }

  const Options& options_;
  LocalTarget target_;
  PlanReport report_;
  ProgressBar bar_;
};

void declare(Command& tool, Options& options) {
  CompactionOptions& compaction = options.compaction;
  options.target.declare(tool, "A log directory, a topic or a partition.");
  tool.flag("--roll", "Close the active segment first, so that its records count too.", compaction.roll);
  tool.flag("--force", "Ignore the dirty ratio, and on a named topic its cleanup.policy.", compaction.force);
  tool.option("--erase", "KEY", "Remove all values of this key now; exit 4 if a copy may remain.",
              collect(compaction.erase))
      .repeatable();
  tool.option("--memory", "SIZE", "Memory for keys; more keys take more passes. Default: 128M.",
              store(compaction.memory_bytes, parse_memory));
  tool.flag("--dry-run", "Print what would become of each segment and why, and change nothing.",
            options.dry_run);
  declare_json(tool, options.json);
  declare_verbose(tool);
  tool.epilogue = R"(
Examples:
  klog-compact data
  klog-compact data/users --roll --force --dry-run
  klog-compact data/users --erase user-17
)";
  tool.run = [&options] { return Run(options).all_topics(); };
}

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::Options options;
  return klog::run_tool("klog-compact", argc, argv,
                        [&](klog::Command& tool) { klog::declare(tool, options); });
}
