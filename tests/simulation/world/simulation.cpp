#include "tests/simulation/world/simulation.h"

#include "libklog/format/offsets_topic.h"
#include "libklog/format/transaction_state.h"
#include "libklog/group/offset_store.h"
#include "libklog/metadata/cluster/cluster_store.h"
#include "libklog/metadata/model/reconciliation.h"
#include "libklog/storage/topic/topic_file.h"
#include "libklog/storage/transaction/state_topic.h"
#include "tests/simulation/world/clients.h"
#include "tests/simulation/world/convergence.h"
#include "tests/simulation/world/nemesis.h"
#include "tests/simulation/world/transactions.h"

namespace klog::test {
namespace {

/// Its first user would make it with 50 partitions, which would take most of a seed's time.
void create_internal_topic(World& world, std::string_view name, const TopicChange& settings,
                           const BrokerIds& replicas) {
  TopicRecord topic{std::string(name), new_topic_id(), normalize_settings(settings.set)};
  topic.partitions.push_back(fresh_partition(replicas, {}));
  ClusterStore(world.store.open_session()).create_topic(topic);
}

void start_cluster(World& world) {
  for (Machine& machine : world.machines) {
    machine.start(Machine::Program::broker);
    machine.start(Machine::Program::follower);
  }
  while (std::ranges::count(world.machines, 0, &Machine::joins) > 0) scheduler().sleep(Duration(10));
  create_internal_topic(world, offsets_topic, offsets_topic_settings(), {3, 1, 2});
  create_topic(world, World::topic, static_cast<int32_t>(world.ledgers.size()));
  if (world.has_transactions) {
    create_internal_topic(world, transaction_state_topic, transaction_topic_settings(), {2, 3, 1});
    create_topic(world, TransactionLedger::topic, TransactionLedger::partitions);
  }
  world.view();  // From now on, the world follows each change.
}

void run_under_faults(World& world, TransactionLedger& transactions) {
  Workload workload;
  ThreadGroup clients(world.trace);
  HostId host = World::first_client;
  for (Ledger& ledger : world.ledgers) {
    for (size_t count = 0; count < 2 / world.ledgers.size(); ++count)
      clients.spawn([&, host = ++host] { run_producer(world, workload, host, ledger); });
    clients.spawn([&, host = ++host] { run_consumer(world, workload, host, ledger); });
  }
  clients.spawn([&, host = ++host] { run_committer(world, workload, host); });
  if (world.has_transactions) {
    for (const bool bumps_epochs : {false, true})
      clients.spawn([&, bumps_epochs, host = ++host] {
        run_transactional_producer(world, workload, host, bumps_epochs, transactions);
      });
    clients.spawn([&, host = ++host] { run_committed_consumer(world, workload, host, transactions); });
  }
  strike_and_heal(world);
  world.trace.note("all faults are healed");
  workload.ends_at = deadline_after(Duration(300));
}

void run_world(Trace& trace) {
  World world(trace);
  const auto failure = error_from([&] {
    start_cluster(world);
    TransactionLedger transactions;
    run_under_faults(world, transactions);
    if (trace.violation().empty()) check_convergence(world);
    if (!world.has_transactions) return;
    // Until the cluster has healed, a replaced leader or a new one may show a log's end too early.
    if (trace.violation().empty()) check_transactions(world, transactions);
    if (trace.violation().empty()) check_convergence(world);
  });
  if (failure) trace.violate("{}", failure->what());
  trace.note("the end");
  for (Machine& machine : world.machines) machine.crash(MemoryFileSystem::Loss::nothing);
  for (Machine& machine : world.machines) machine.await_exits();
  scheduler().await_other_threads();
}

}  // namespace

void simulate(uint64_t seed, Trace& trace) {
  if (!Scheduler(seed).run([&] { run_world(trace); }, std::chrono::minutes(5)))
    trace.violate("threads are stuck");
}

}  // namespace klog::test
