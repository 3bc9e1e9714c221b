#include "libklog/net/metrics/metrics_server.h"
#include "libklog/replication/fetcher/node_follower.h"
#include "tools/replicate/options.h"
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

/// After a signal it may be caught in a connect. To end it there loses nothing.
constexpr std::chrono::seconds stop_patience{4};

BrokerLink connect_to_leader(const UrlOptions& urls, const LeaderAddress& leader) {
  ClusterAddress address = *urls.existing(leader.url).cluster;
  if (!leader.key.empty()) {
    if (leader.own_key_file.empty())
      fail(ErrorCode::not_permitted, "{} uses CURVE, and this node's klog-serve has no curve.key.location",
           leader.url);
    address.options.security = {.curve = CurveKeyPair::load(leader.own_key_file),
                                .server_keys = {leader.key}};
  }
  return {address.endpoints.front(), "a leader's address", address.options};
}

ExitStatus replicate(ReplicateOptions& options) {
  const std::jthread trimmer = keep_buffers_for_reuse();
  Interrupt interrupt;
  interrupt.on_stop_signals(stop_patience);
  const std::optional<Target> source = options.source();
  const LogDirectory directory = options.directory();
  QuietLog quiet;
  // A run that ends by itself may have a thing to say of each of its partitions.
  const Notify log = options.copy.once ? Notify(warn) : quiet.notifier();
  CopyMeter meter;
  LagReporter reporter(meter, options.report, options.json);

  std::optional<MetricsServer> metrics;
  if (options.metrics) {
    metrics.emplace(*options.metrics, [&](MetricsPage& page) { show_copy(meter, page); });
    if (options.metrics->port == 0) log("metrics are on " + metrics->url());
  }

  const Readiness readiness;
  ExitStatus status = ExitStatus::done;
  if (source) {
    options.copy.interrupt = interrupt.descriptor();
    options.copy.notify = log;
    for (const Error& error : run_copy(*source, directory, options.copy, meter))
      status = worst_of(status, exit_status_of(error));
    if (options.copy.once && status == ExitStatus::done && meter.partitions().empty()) {
      warn(fmt::format("there is no topic to copy in {}{}", source->path,
                       source->topics ? " whose whole name matches --topics" : ""));
    }
  } else {
    if (!directory.is_cluster_node())
      warn(fmt::format("{} is no cluster's node yet; waiting for its klog-serve --zookeeper",
                       directory.path()));
    const auto connect = [&](const LeaderAddress& leader) {
      return open_klog_channel(connect_to_leader(options.urls, leader));
    };
    run_node_follower(directory, {connect, interrupt.descriptor(), log}, meter);
  }
  reporter.finish();
  if (options.copy.once) Interrupt::obey_stop_signal();  // The backup is not whole.
  return status;
}

}  // namespace
}  // namespace klog

int main(int argc, char** argv) {
  klog::ReplicateOptions options;
  return klog::run_tool("klog-replicate", argc, argv, [&](klog::Command& command) {
    options.declare(command);
    command.run = [&] { return klog::replicate(options); };
  });
}
