#include "tests/simulation/world/nemesis.h"

#include "tests/simulation/world/clients.h"
#include "tests/simulation/world/convergence.h"

namespace klog::test {
namespace {

using Loss = MemoryFileSystem::Loss;
using Program = Machine::Program;

/// Some faults are over before any timeout, and others outlast them all.
Deadline::duration fault_length() { return chance().time_up_to(Duration(chance().one_in(3) ? 200 : 2000)); }

class Nemesis {
 public:
  /// A fault heals itself before it returns. It returns false if it could not strike.
  struct Fault {
    const char* name;
    bool (Nemesis::*strike)(Machine&);
    bool takes_machine;  ///< It stops programs, so it cannot share a machine with another that does.
  };

  static std::vector<Fault> faults() {
    return {
        {"restart", &Nemesis::restart, true},
        {"killed broker", &Nemesis::kill_one<Program::broker>, true},
        {"killed follower", &Nemesis::kill_one<Program::follower>, true},
        {"frozen broker", &Nemesis::freeze_broker, true},
        {"frozen follower", &Nemesis::freeze_follower, true},
        {"crash", &Nemesis::crash, true},
        {"power cut", &Nemesis::cut_power, true},
        {"power cut on all", &Nemesis::cut_all_power, true},
        {"wiped disk", &Nemesis::wipe_disk, true},
        {"restored snapshot", &Nemesis::restore_snapshot, true},
        {"slow disk", &Nemesis::slow_disk, false},
        {"isolation", &Nemesis::isolate, false},
        {"partition", &Nemesis::partition, false},
        {"one-way partition", &Nemesis::partition_one_way, false},
        {"one-way rejection", &Nemesis::reject_one_way, false},
        {"stalled connections", &Nemesis::stall, false},
        {"seeming death", &Nemesis::feign_death, false},
        {"bad network", &Nemesis::spoil_network, false},
        {"loss of ZooKeeper", &Nemesis::cut_store, false},
        {"expired session", &Nemesis::expire_session, false},
        {"lost ZooKeeper reply", &Nemesis::lose_store_reply, false},
        {"election", &Nemesis::elect, false},
        {"move", &Nemesis::move, false},
    };
  }

  explicit Nemesis(World& world) : world_(world) {}

  /// Each seed draws its faults from a few kinds, so that rare combinations come up often.
  void run() {
    std::vector<Fault> kinds(chance().between(2, 6));
    for (Fault& kind : kinds) kind = chance().pick(faults());
    ThreadGroup striking(world_.trace);
    for (int count = chance().between(3, 8); count > 0; --count) {
      scheduler().sleep(chance().time_up_to(Duration(800)));
      striking.spawn([this, fault = chance().pick(kinds)] { strike(fault); });
    }
  }

 private:
  using Ways = std::vector<std::pair<HostId, HostId>>;

  void strike(const Fault& fault) {
    // A fault does most harm to a leader.
    const BrokerId leader = any_partition().second.leader;
    Machine& machine =
        leader != no_broker && chance().one_in(2) ? world_.machine(leader) : chance().pick(world_.machines);
    if (fault.takes_machine && !taken_.insert(machine.id()).second) return;
    world_.trace.note("FAULT {} on {}", fault.name, machine.id());
    const bool has_struck = (this->*fault.strike)(machine);
    if (has_struck) world_.trace.count(fault.name);
    world_.trace.note("{} {} on {}", has_struck ? "HEALED" : "SKIPPED", fault.name, machine.id());
    if (fault.takes_machine) taken_.erase(machine.id());
  }

  std::pair<TopicPartition, PartitionRecord> any_partition() {
    std::vector<std::pair<TopicPartition, PartitionRecord>> all;
    world_.view()->for_each_partition(
        [&](const TopicRecord& topic, int32_t number, const PartitionRecord& record) {
          all.emplace_back(TopicPartition{topic.name, number}, record);
        });
    return chance().pick(all);
  }

  void boot_later(Machine& machine) {
    scheduler().sleep(fault_length());
    world_.trace.note("machine {} boots", machine.id());
    machine.start(Program::follower);
    machine.start(Program::broker);
  }

  bool restart(Machine& machine) {
    machine.stop(Program::broker);
    if (chance().one_in(2)) machine.stop(Program::follower);
    boot_later(machine);
    return true;
  }

  template <Program Victim>
  bool kill_one(Machine& machine) {
    machine.await_disk_work(Duration(200));
    machine.kill(Victim);
    boot_later(machine);
    return true;
  }

  bool freeze_broker(Machine& machine) {
    machine.await_disk_work(Duration(200));
    machine.freeze(Program::broker, [&] {
      if (!cut_store(machine)) scheduler().sleep(fault_length());
    });
    return true;
  }

  /// The follower wakes up with records from a leader that has been replaced meanwhile.
  bool freeze_follower(Machine& machine) {
    machine.await_fetched_records(Duration(500));
    machine.freeze(Program::follower, [&] {
      for (const Ledger& ledger : world_.ledgers)
        replace_leader(ledger.id(), *world_.view()->find(ledger.id()));
      scheduler().sleep(fault_length());
    });
    return true;
  }

  bool crash(Machine& machine) {
    machine.await_disk_work(Duration(200));
    machine.crash(Loss::nothing);
    boot_later(machine);
    return true;
  }

  bool cut_power(Machine& machine) {
    machine.await_disk_work(Duration(200));
    cut_power_of({&machine});
    return true;
  }

  bool cut_all_power(Machine& first) {
    if (taken_.size() > 1) return false;
    std::vector<Machine*> all;
    for (Machine& machine : world_.machines) {
      taken_.insert(machine.id());
      all.push_back(&machine);
    }
    first.await_disk_work(Duration(200));
    cut_power_of(all);
    taken_.clear();
    return true;
  }

  void cut_power_of(const std::vector<Machine*>& machines) {
    {
      const Scheduler::Uninterrupted at_one_instant;
      for (Machine* machine : machines) machine->crash(chance().one_in(2) ? Loss::unsynced : Loss::some);
      world_.trace.note("the power fails");
      world_.has_lost_power = true;
      if (!world_.flushes_on_ack) forgive_losses();
    }
    ThreadGroup booting(world_.trace);
    for (Machine* machine : machines) booting.spawn([this, machine] { boot_later(*machine); });
  }

  /// With flush.on.ack=false, a record must outlast a power cut only if a replica that may be elected has it.
  void forgive_losses() {
    const auto view = world_.view();
    for (Ledger& ledger : world_.ledgers) {
      std::set<std::string> safe;
      for (Machine& machine : world_.machines) {
        if (!view->find(ledger.id())->has_claim(machine.id())) continue;
        NamedRecords records;
        add_named_records(read_replica(*machine.copy_disk(), ledger.id()), records);
        for (const auto& [offset, name] : records) safe.insert(name);
      }
      ledger.forgive_all_but(safe);
    }
  }

  bool may_lose_disk() { return world_.flushes_on_ack && !std::exchange(has_lost_disk_, true); }

  bool wipe_disk(Machine& machine) {
    if (!may_lose_disk()) return false;
    machine.crash(Loss::unsynced);
    machine.replace_disk(std::make_unique<MemoryFileSystem>());
    boot_later(machine);
    return true;
  }

  /// A node can tell a snapshot from its disk once it has started again since the snapshot was taken.
  bool restore_snapshot(Machine& machine) {
    if (!may_lose_disk()) return false;
    auto snapshot = machine.copy_disk();
    chance().one_in(2) ? restart(machine) : crash(machine);
    const int64_t joins = machine.joins();
    const Deadline deadline = deadline_after(std::chrono::seconds(5));
    while (machine.joins() == joins && !has_passed(deadline)) scheduler().sleep(Duration(50));
    if (machine.joins() == joins) return false;
    scheduler().sleep(fault_length());
    machine.crash(Loss::unsynced);
    snapshot->restart(Loss::unsynced);
    machine.replace_disk(std::move(snapshot));
    world_.trace.note("machine {} gets its snapshot", machine.id());
    boot_later(machine);
    return true;
  }

  bool slow_disk(Machine& machine) {
    machine.set_disk_delay(Duration(chance().pick(std::array{20, 100, 700})));
    scheduler().sleep(fault_length());
    machine.set_disk_delay(Machine::usual_disk_delay);
    return true;
  }

  void cut_for(const Ways& ways, Deadline::duration length) {
    for (const auto& [from, to] : ways) world_.network.cut(from, to);
    scheduler().sleep(length);
    for (const auto& [from, to] : ways) world_.network.mend(from, to);
  }

  Ways ways_of(const Machine& machine, bool outward, bool inward) {
    Ways ways;
    for (const Machine& other : world_.machines) {
      if (outward) ways.emplace_back(machine.id(), other.id());
      if (inward) ways.emplace_back(other.id(), machine.id());
    }
    return ways;
  }

  /// Clients still reach the machine, and nobody else does.
  bool isolate(Machine& machine) {
    const Deadline::duration length = fault_length();
    ThreadGroup both(world_.trace);
    both.spawn([&] { cut_store_for(machine, length); });
    cut_for(ways_of(machine, /*outward=*/true, /*inward=*/true), length);
    return true;
  }

  bool partition(Machine& machine) {
    const HostId other = chance().pick(world_.machines).id();
    const Ways pair{{machine.id(), other}, {other, machine.id()}};
    cut_for(other == machine.id() ? ways_of(machine, /*outward=*/true, /*inward=*/true) : pair,
            fault_length());
    return true;
  }

  bool partition_one_way(Machine& machine) {
    const bool outward = chance().one_in(2);
    Ways ways = ways_of(machine, outward, !outward);
    // A producer that hears no answer sends again what has been stored.
    for (HostId client = World::first_client; outward && client < World::first_client + 11; ++client) {
      if (chance().one_in(2)) ways.emplace_back(machine.id(), client);
    }
    cut_for(ways, fault_length());
    return true;
  }

  void reject_for(const Ways& ways, Deadline::duration length) {
    for (const auto& [from, to] : ways) world_.network.reject(from, to);
    scheduler().sleep(length);
    for (const auto& [from, to] : ways) world_.network.admit(from, to);
  }

  bool reject_one_way(Machine& machine) {
    const bool outward = chance().one_in(3);
    reject_for(ways_of(machine, outward, !outward), fault_length());
    return true;
  }

  /// The machine's requests arrive after it has given them up, and has sent them again on new connections.
  bool stall(Machine& machine) {
    const Deadline until =
        steady_now() + (world_.has_transactions ? Duration(3100) : Duration(0)) + fault_length();
    world_.network.stall(machine.id(), until);
    scheduler().sleep(until - steady_now());
    return true;
  }

  /// A proxy for all of the broker's connections goes away, which the other brokers cannot tell from the
  /// broker's end.
  bool feign_death(Machine& machine) {
    world_.seemingly_dead.insert(machine.id());
    world_.network.close_lifelines(machine.id());
    reject_for(ways_of(machine, /*outward=*/false, /*inward=*/true), fault_length());
    return true;
  }

  bool spoil_network(Machine& /*machine*/) {
    world_.network.set_weather(
        {Duration(chance().pick(std::array{20, 100, 300})), chance().pick(std::array{0, 8, 40})});
    scheduler().sleep(fault_length());
    world_.network.set_weather({});
    return true;
  }

  bool cut_store(Machine& machine) { return cut_store_for(machine, fault_length()); }

  static bool cut_store_for(Machine& machine, Deadline::duration length) {
    using State = StoreLink::State;
    StoreLink& link = machine.store_link();
    if (link.state() != State::sound) return false;
    link.set_state(chance().one_in(2) ? State::cut : State::without_quorum);
    scheduler().sleep(std::min<Deadline::duration>(length, simulated_session_timeout));
    if (length > simulated_session_timeout) {
      link.expire_session();
      scheduler().sleep(length - simulated_session_timeout);
    }
    link.set_state(State::sound);
    return true;
  }

  // NOLINTBEGIN(readability-convert-member-functions-to-static)
  bool expire_session(Machine& machine) {
    machine.store_link().expire_session();
    return true;
  }

  bool lose_store_reply(Machine& machine) {
    machine.store_link().lose_next_reply();
    return true;
  }
  // NOLINTEND(readability-convert-member-functions-to-static)

  bool elect(Machine& /*machine*/) {
    const auto [id, record] = any_partition();
    return replace_leader(id, record);
  }

  bool replace_leader(const TopicPartition& id, PartitionRecord record) {
    std::erase(record.replicas, record.leader);
    const BrokerId leader = chance().pick(record.replicas);
    world_.trace.note("{} is to be led by {}", id, leader);
    return request_election(world_, id, leader);
  }

  bool move(Machine& /*machine*/) {
    BrokerIds replicas;
    while (std::ssize(replicas) < World::replicas) {
      if (const BrokerId broker = chance().pick(world_.machines).id(); !has(replicas, broker))
        replicas.push_back(broker);
    }
    const TopicPartition id = any_partition().first;
    world_.trace.note("{} is to move to {}", id, fmt::join(replicas, ","));
    return request_move(world_, id, replicas);
  }

  World& world_;
  std::set<HostId> taken_;
  bool has_lost_disk_ = false;
};

}  // namespace

void strike_and_heal(World& world) { Nemesis(world).run(); }

std::vector<std::string> fault_names() {
  std::vector<std::string> names;
  for (const Nemesis::Fault& fault : Nemesis::faults()) names.emplace_back(fault.name);
  return names;
}

}  // namespace klog::test
