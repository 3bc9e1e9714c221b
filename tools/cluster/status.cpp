#include <set>
#include <thread>

#include "libklog/base/text.h"
#include "libklog/storage/topic/partition_directories.h"
#include "tools/cluster/cluster_url.h"
#include "tools/cluster/subcommands.h"
#include "tools/shared/cli/messages.h"
#include "tools/shared/output/report.h"

namespace klog {
namespace {

struct StatusOptions {
  ClusterUrl url;
  bool check = false;
  Duration wait = {};
  int64_t brokers = 0;
  bool json = false;
};

std::string_view state_of(const PartitionRecord& record, const ClusterView& view) {
  if (record.leader == no_broker) return "offline";
  if (record.is_new) return "new";
  if (!record.has_enough_in_sync()) return "below-minimum";
  if (!record.target.empty()) return "moving";
  return record.in_sync.size() < record.replicas.size() || view.lacks_replicas(record) ? "under-replicated"
                                                                                       : "ok";
}

std::string_view state_of(const BrokerRecord& broker) {
  switch (broker.phase) {
    case BrokerRecord::Phase::joining: return "joining";
    case BrokerRecord::Phase::leaving: return "leaving";
    default: return broker.replicates ? "ok" : "no-replicator";
  }
}

/// Has the brokers that are up, and the brokers that are down and hold a partition.
std::map<BrokerId, std::pair<int64_t, int64_t>> count_held_and_led(const ClusterView& view) {
  std::map<BrokerId, std::pair<int64_t, int64_t>> counts;
  for (const auto& [id, broker] : view.brokers) counts[id] = {};
  view.for_each_partition([&](const TopicRecord&, int32_t, const PartitionRecord& record) {
    for (const BrokerId broker : record.holders()) ++counts[broker].first;
    if (record.leader != no_broker) ++counts[record.leader].second;
  });
  return counts;
}

/// Empty if all is well. A broker's fault is named only if a partition suffers from it.
std::vector<std::string> find_faults(const ClusterAdmin::State& state, const Target& target,
                                     int64_t wanted_brokers) {
  const ClusterView& view = state.view;
  std::vector<std::string> faults;
  if (!state.reaches_zookeeper)
    faults.emplace_back("the broker does not reach ZooKeeper, so what it tells may be out of date");
  if (const int64_t up = std::ssize(view.serving_brokers()); up < wanted_brokers)
    faults.push_back(fmt::format("{} of {} are up", up, count_of(wanted_brokers, "broker")));
  std::map<std::string_view, int64_t> states;
  std::set<BrokerId> missed;
  for (const auto& [id, record] : select_partitions(view, target)) {
    if (state_of(record, view) != "ok") ++states[state_of(record, view)];
    for (const BrokerId broker : record.holders()) {
      if (!has(record.in_sync, broker) || !view.brokers.contains(broker)) missed.insert(broker);
    }
    if (view.lacks_replicas(record)) missed.insert(view.members.begin(), view.members.end());
  }
  for (const auto& [name, count] : states)
    faults.push_back(fmt::format("{}: {}", name, count_of(count, "partition")));
  for (const BrokerId id : missed) {
    if (!view.brokers.contains(id)) {
      faults.push_back(fmt::format("broker {} is down", id));
    } else if (!view.brokers.at(id).replicates) {
      faults.push_back(fmt::format("klog-replicate is not running on broker {}", id));
    }
  }
  return faults;
}

void print_brokers(Output& output, const ClusterView& view, bool json) {
  Report report(output, {{"broker"}, {"state"}, {"controller"}, {"replicas"}, {"leads"}, {"url"}}, json);
  for (const auto& [id, counts] : count_held_and_led(view)) {
    const auto broker = view.brokers.find(id);
    const bool is_up = broker != view.brokers.end();
    report.add({id, is_up ? state_of(broker->second) : "down",
                view.controller && view.controller->broker == id, counts.first, counts.second,
                is_up ? Cell(broker->second.peer_url()) : Cell()});
  }
  report.finish();
}

void print_partitions(Output& output, const ClusterView& view, const Target& target, bool json) {
  Report report(output,
                {{"topic"},
                 {"partition"},
                 {"state"},
                 {"leader"},
                 {"epoch"},
                 {"replicas"},
                 {"isr"},
                 {"eligible", Report::json_only},
                 {"min_isr", Report::json_only},
                 {"moving_to"}},
                json);
  bool has_rows = false;
  for (const auto& [id, record] : select_partitions(view, target)) {
    // Fifty rows that nobody has asked for would hide the others.
    if (!json && target.selects_all() && is_coordinator_topic(id.topic) && state_of(record, view) == "ok")
      continue;
    if (!json && !std::exchange(has_rows, true)) output.write("\n");
    report.add({id.topic, id.partition, state_of(record, view),
                record.leader == no_broker ? Cell() : Cell(record.leader), record.epoch, record.replicas,
                record.in_sync, record.eligible, record.min_in_sync,
                record.target.empty() ? Cell() : Cell(record.target)});
  }
  report.finish();
}

ExitStatus show_status(const StatusOptions& options) {
  const Target target = options.url.resolve();
  ClusterAdmin admin(target);
  const Deadline deadline = deadline_after(options.wait);
  Deadline asked_at = steady_now();
  ClusterAdmin::State state = admin.state();
  while (!has_passed(deadline) && !find_faults(state, target, options.brokers).empty()) {
    // The state of a large cluster is dear, and asking must not take the time that the brokers need.
    const auto pause =
        std::clamp<Deadline::duration>(4 * (steady_now() - asked_at), Duration(50), Duration(3000));
    std::this_thread::sleep_for(std::min(pause, deadline - steady_now()));
    asked_at = steady_now();
    state = admin.state();
  }
  const std::vector<std::string> faults = find_faults(state, target, options.brokers);
  if (!options.check || options.json) {
    Output output;
    print_brokers(output, state.view, options.json);
    print_partitions(output, state.view, target, options.json);
  }
  for (const std::string& fault : faults) warn(fault);
  return options.check && !faults.empty() ? ExitStatus::condition_failed : ExitStatus::done;
}

}  // namespace

void declare_status(Command& tool) {
  Command& command = tool.subcommand("status", "Show a cluster's brokers, controller and partitions.");
  const auto options = std::make_shared<StatusOptions>();
  options->url.declare(command, "Any broker, or one topic there.");
  command.flag(
      "--check",
      "Print only faults, and exit 4 unless every partition has a leader and all its replicas in sync.",
      options->check);
  command.option("--wait", "DURATION", "Wait up to this long for that to hold.",
                 store(options->wait, parse_duration));
  command.option("--brokers", "N", "Fewer brokers up are a fault too.", store(options->brokers, parse_count));
  declare_json(command, options->json);
  command.run = [options] { return show_status(*options); };
}

}  // namespace klog
