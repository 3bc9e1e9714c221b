#pragma once

#include <deque>

#include "libklog/metadata/cluster/node_cache.h"
#include "tests/simulation/world/ledger.h"
#include "tests/simulation/world/machine.h"

namespace klog::test {

/// All that one simulation consists of, but for its clients and faults.
struct World {
  /// The seed decides how many machines and partitions there are, and the topic's settings.
  explicit World(Trace& its_trace);

  /// What ZooKeeper holds at this instant.
  std::shared_ptr<const ClusterView> view();
  /// Whether the partition has had fewer than min.insync.replicas in sync at some time in this epoch.
  bool was_short_of_replicas(const TopicPartition& id, LeaderEpoch epoch) const {
    return short_epochs_.contains({id, epoch});
  }
  Machine& machine(HostId id) { return machines.at(id - 1); }

  static constexpr const char* topic = "t";
  static constexpr HostId first_client = 100;
  static constexpr int16_t replicas = 3;

  Trace& trace;
  MemoryStore store;
  Network network{trace};
  std::deque<Machine> machines;
  std::deque<Ledger> ledgers;  ///< By partition.
  const bool flushes_on_ack = !chance().one_in(4);
  const bool has_transactions = chance().one_in(3);
  bool has_lost_power = false;
  /// Whether a power cut may have taken acknowledged batches and markers.
  bool may_have_lost() const { return has_lost_power && !flushes_on_ack; }
  /// The machines whose lifelines a fault has closed while they ran. The others may take them for dead.
  std::set<HostId> seemingly_dead;

 private:
  void check_removals(const ClusterView& before, const ClusterView& after);

  std::mutex view_mutex_;
  NodeCache nodes_;
  std::set<std::pair<TopicPartition, LeaderEpoch>> short_epochs_;
  std::shared_ptr<TreeSession> session_;
};

/// Threads of the simulation itself, such as clients and faults.
class ThreadGroup {
 public:
  explicit ThreadGroup(Trace& trace) : trace_(trace) {}
  ~ThreadGroup() { join(); }

  /// An Error that `task` throws is a violation.
  void spawn(std::function<void()> task);
  void join();

 private:
  Trace& trace_;
  int running_ = 0;
};

}  // namespace klog::test
