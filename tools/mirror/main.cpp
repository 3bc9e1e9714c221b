#include "libklog/replication/mirror/mirror.h"
#include "libklog/replication/mirror/verification.h"
#include "tools/mirror/options.h"
#include "tools/mirror/plan_report.h"
#include "tools/shared/cli/allocator.h"
#include "tools/shared/cli/each_partition.h"
#include "tools/shared/cli/interrupt.h"
#include "tools/shared/cli/quiet_log.h"
#include "tools/shared/cli/readiness.h"
#include "tools/shared/cli/tool.h"
#include "tools/shared/copying/copy_metrics.h"
#include "tools/shared/copying/lag_reporter.h"

namespace klog {
namespace {

/// Enough for the last commit across a change of leader. To end before it loses nothing.
constexpr std::chrono::seconds stop_patience{10};

void check_usage(const MirrorCommandOptions& options) {
  const MirrorOptions& mirror = options.mirror;
  if (mirror.until && !mirror.once && !options.verify)
    fail(ErrorCode::invalid_argument, "--until needs --once or --verify");
  if (mirror.since && mirror.until && *mirror.until <= *mirror.since)
    fail(ErrorCode::invalid_argument, "--until must be later than --since");
  if (options.json && !options.report && !options.dry_run)
    fail(ErrorCode::invalid_argument, "--json needs --report or --dry-run");
  normalize_settings(mirror.topics.set);
}

/// Copies or verifies, and returns whether it has met any partition.
bool run_with_reports(const MirrorCommandOptions& options, MirrorContext& context) {
  CopyMeter meter;
  LagReporter reporter(meter, options.report, options.json);
  std::optional<MetricsServer> metrics;
  if (options.metrics) {
    metrics.emplace(*options.metrics, [&](MetricsPage& page) { show_copy(meter, page); });
    if (options.metrics->port == 0) warn("metrics are on " + metrics->url());
  }
  const Readiness readiness;
  if (options.verify) {
    const int64_t count = verify_mirror(context, meter);
    reporter.stop();
    tell(fmt::format("compared {}, and found no difference", count_of(count, "record")));
  } else {
    run_mirror(context, meter);
    reporter.finish();
  }
  return !meter.partitions().empty();
}

ExitStatus mirror_topics(MirrorCommandOptions& options) {
  check_usage(options);
  const std::jthread trimmer = keep_buffers_for_reuse();
  const bool writes = !options.verify && !options.dry_run;
  Interrupt interrupt;
  if (writes) interrupt.on_stop_signals(stop_patience);
  const Target source = options.source();
  const Target destination = options.destination(source);

  QuietLog quiet;
  MirrorOptions& mirror = options.mirror;
  mirror.once = mirror.once || !writes;
  mirror.interrupt = interrupt.descriptor();
  // A run that ends by itself may have a thing to say of each of its partitions.
  mirror.notify = mirror.once ? Notify(warn) : quiet.notifier();
  MirrorContext context(real_file_system(), source, destination, mirror);

  bool has_topics = false;
  if (options.dry_run) {
    const MirrorPlan plan = plan_mirror(context);
    print_plan(plan, options.json);
    has_topics = !plan.topics.empty();
  } else {
    has_topics = run_with_reports(options, context);
  }
  if (mirror.once) Interrupt::obey_stop_signal();  // Not all has been copied.

  ExitStatus status = ExitStatus::done;
  for (const Error& error : context.problems()) status = worst_of(status, exit_status_of(error));
  if (mirror.once && status == ExitStatus::done && !has_topics) {
    warn(fmt::format("there is no topic in {}{}", source.path,
                     source.topics ? " whose whole name matches --topics" : ""));
    return ExitStatus::condition_failed;
  }
  return status;
}

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::MirrorCommandOptions options;
  return klog::run_tool("klog-mirror", argc, argv, [&](klog::Command& command) {
    options.declare(command);
    command.run = [&] { return klog::mirror_topics(options); };
  });
}
