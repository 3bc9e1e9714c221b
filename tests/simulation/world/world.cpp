#include "tests/simulation/world/world.h"

#include "libklog/metadata/cluster/nodes.h"

namespace klog::test {

World::World(Trace& its_trace) : trace(its_trace) {
  const int machine_count = chance().one_in(3) ? replicas + 1 : replicas;
  for (HostId id = 1; id <= machine_count; ++id) machines.emplace_back(id, network, store, trace);
  const int partition_count = chance().between(1, 2);
  for (int32_t number = 0; number < partition_count; ++number)
    ledgers.emplace_back(TopicPartition{topic, number}, trace);
  session_ = store.sessions()({}, [this](const std::string& path) {
    nodes_.mark_changed(path);
    if (!path.empty()) scheduler().spawn([this] { view(); }, nullptr);
  });
  trace.note("{} machines, {} partitions, flush.on.ack={}, transactions={}", machine_count, partition_count,
             flushes_on_ack, has_transactions);
}

std::shared_ptr<const ClusterView> World::view() {
  const Scheduler::Uninterrupted at_one_instant;
  const std::lock_guard guard(view_mutex_);
  MetadataDelta delta;
  const auto before = nodes_.view();
  nodes_.refresh(*session_, delta);
  const auto view = nodes_.view();
  check_removals(*before, *view);
  view->for_each_changed(
      delta, [&](const TopicRecord& changed, int32_t number, const PartitionRecord& record) {
        const TopicPartition id{changed.name, number};
        if (!record.has_enough_in_sync()) short_epochs_.emplace(id, record.epoch);
        std::string unsure;
        for (const PartitionRecord::Unsure& one : record.unsure) unsure += fmt::format(" {}", one.broker);
        trace.note("ZooKeeper: {} has leader {} in epoch {}; replicas {}; in sync {}; eligible {}; unsure{}",
                   id, record.leader, record.epoch, fmt::join(record.holders(), " "),
                   fmt::join(record.in_sync, " "), fmt::join(record.eligible, " "), unsure);
      });
  return view;
}

/// Only a broker whose process has ended may lose its registration before its session.
void World::check_removals(const ClusterView& before, const ClusterView& after) {
  for (const auto& [id, broker] : before.brokers) {
    if (after.brokers.contains(id)) continue;
    // A view can show the end of a session in two steps.
    const auto nodes = store.nodes();
    if (nodes.contains(znode::child(znode::brokers, id)) ||
        !nodes.contains(znode::child(znode::sessions, id)))
      continue;
    trace.note("ZooKeeper: broker {} is removed before its session has ended", id);
    const bool runs = network.is_listening(id, broker.incarnation);
    trace.count(runs ? "wrong removals" : "early removals");
    if (runs && !seemingly_dead.contains(id)) trace.violate("broker {} was removed while it ran", id);
  }
}

void ThreadGroup::spawn(std::function<void()> task) {
  ++running_;
  scheduler().spawn([this, task = std::move(task)] {
    if (const auto error = error_from(task)) trace_.violate("{}", error->what());
    --running_;
    scheduler().wake(this);
  });
}

void ThreadGroup::join() {
  while (running_ > 0) scheduler().wait(this);
}

}  // namespace klog::test
