#include "tools/replicate/options.h"

#include "tools/shared/cli/common_options.h"
#include "tools/shared/cli/completion.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/metrics_option.h"
#include "tools/shared/copying/copy_options.h"

namespace klog {

void ReplicateOptions::declare(Command& command) {
  command
      .argument("SOURCE", "A topic or a log directory: a path or a URL. On a cluster's node, leave it out.",
                collect(arguments))
      .completes(complete_target);
  command
      .argument("DIR", "The log directory of the copy. It is created if it is missing.", collect(arguments))
      .optional()
      .completes(complete_target);
  command
      .option("--topics", "REGEX", "Of a log directory, only the topics whose whole name matches.",
              [this](const std::string& text) { topics.emplace(text); })
      .completes(complete_topic_name);
  command.flag("--once", "Copy what is there now, and exit: an incremental backup.", copy.once);
  command.flag("--groups", "Bring the offsets that groups have committed too.", copy.groups);
  declare_throttle(command, copy.throttle);
  command.flag("--keep-old", "Keep what the source's retention or a trim deletes. This is the default.",
               keep_old);
  command
      .flag("--no-keep-old", "Delete what the source's retention or a trim deletes: a standby.",
            [this] { copy.keeps_old = false; })
      .excludes({"--keep-old"});
  command.flag("--demote", "Make a topic that takes writes a copy again, if it has the source's id.",
               copy.demote);
  declare_report(command, report);
  command.flag("--json", "Report one JSON object a line.", json).needs({"--report"});
  urls.declare(command);
  declare_metrics(command, metrics);
  declare_verbose(command);
  command.epilogue = R"(
With only DIR, it follows the leaders that the cluster has assigned to DIR's
klog-serve.

Examples:
  klog-replicate data backup --once --groups
  klog-replicate kafka://broker:9092/orders standby --no-keep-old
  klog-replicate node1
)";
}

std::optional<Target> ReplicateOptions::source() const {
  if (arguments.size() == 1) {
    if (topics || copy.once || copy.groups || copy.throttle || keep_old || !copy.keeps_old || copy.demote ||
        is_url(arguments[0]))
      fail(ErrorCode::invalid_argument, "a copy needs both a SOURCE and a DIR");
    return std::nullopt;
  }
  Target target = urls.existing(arguments[0]);
  refuse_read_only(target);
  if (topics && target.kind != Target::Kind::directory)
    fail(ErrorCode::invalid_argument, "--topics narrows a log directory, and {} is none", target.path);
  target.topics = topics;
  return target;
}

LogDirectory ReplicateOptions::directory() const {
  FileSystem& fs = real_file_system();
  return {fs, parse_as_log_directory(fs, arguments.back()).log_directory};
}

}  // namespace klog
