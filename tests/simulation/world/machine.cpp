#include "tests/simulation/world/machine.h"

#include "libklog/base/scope_exit.h"
#include "libklog/broker/broker.h"
#include "libklog/format/partition_state.h"
#include "libklog/replication/fetcher/node_follower.h"
#include "tests/simulation/runtime/simulated_executor.h"

namespace klog::test {
namespace {

std::string_view name_of(Machine::Program program) {
  return program == Machine::Program::broker ? "broker" : "follower";
}

/// The usual settings, but for times that are about five times as short.
BrokerConfig simulated_config(HostId id) {
  BrokerConfig config{.node_id = id};
  config.cluster.member.zookeeper = {.hosts = "memory", .session_timeout = simulated_session_timeout};
  config.cluster.member.settling_time = Duration(1000);
  config.cluster.max_lag = Duration(1000);
  config.transactions.orphan_check_interval = Duration(2000);
  if (chance().one_in(10)) config.fetch_sessions.slots = 1;  // A second follower gets no session.
  return config;
}

}  // namespace

/// A follower's channel that notes in which leader epochs its thread fetches. Now and then it lets another
/// request open a session first, as a late one of the follower's last process would.
class Machine::EpochRecorder final : public SourceChannel {
 public:
  EpochRecorder(Machine& machine, HostId leader)
      : machine_(machine), leader_(leader), channel_(open_klog_channel(connect())) {}

  bool tells_of_purges(const std::string& topic) const override { return channel_->tells_of_purges(topic); }

  void send(ReplicaFetchRequest request) override {
    for (const auto& [topic, partitions] : request.topics) {
      for (const auto& asked : partitions) {
        const Path directory = directory_on(*machine_.disk_).partition({topic, asked.partition}).directory();
        machine_.fetched_epochs_[scheduler().thread_number()][directory] = asked.current_leader_epoch;
      }
    }
    if (chance().one_in(300))
      connect().call(ReplicaFetchRequest{.replica_id = machine_.id_, .session_epoch = 0});
    channel_->send(std::move(request));
  }

  std::optional<ReplicaFetchResponse> receive(int interrupt) override {
    auto response = channel_->receive(interrupt);
    for (const auto& topic : response ? response->topics : ByTopic<ReplicaFetchResponse::Partition>()) {
      for (const auto& answer : topic.partitions) {
        if (answer.diverging_end >= Offset(0)) machine_.trace_.count("truncations");
        if (!answer.records.bytes.empty()) yield_to(&machine_.fetched_epochs_);
      }
    }
    return response;
  }

  FetchErasuresResponse fetch_erasures(FetchErasuresRequest request, int interrupt) override {
    return channel_->fetch_erasures(std::move(request), interrupt);
  }

 private:
  BrokerLink connect() const { return machine_.network_.connect(machine_.id_, leader_); }

  Machine& machine_;
  HostId leader_;
  std::unique_ptr<SourceChannel> channel_;
};

Machine::Machine(HostId id, Network& network, MemoryStore& store, Trace& trace)
    : id_(id), network_(network), trace_(trace), store_link_(store, network) {
  replace_disk(std::make_unique<MemoryFileSystem>());
}

void Machine::start(Program program) {
  if (run_of(program)) return;
  const auto run = run_of(program) = std::make_shared<Run>();
  run->disk = disk_;
  ++unfinished_runs_;
  scheduler().spawn([this, program, run] { supervise(program, run); }, run);
}

void Machine::supervise(Program program, const std::shared_ptr<Run>& run) {
  const Notify log = [&](const std::string& message) {
    if (run->is_dead) return;
    trace_.note("{} {}: {}", name_of(program), id_, message);
    if (message.ends_with("which no coordinator knows")) trace_.count("aborted orphans");
  };
  const auto failure = error_from([&] {
    if (!run->is_dead) program == Program::broker ? run_broker(*run, log) : run_follower(*run, log);
  });
  if (failure) log(fmt::format("exits: {}", failure->what()));
  if (failure &&
      wait_readable(run->interrupt.descriptor(), {deadline_after(Duration(200))}) != WaitResult::ready) {
    end_run(program, /*tells_peers=*/true);
    start(program);
  }
  run->has_ended = true;
  --unfinished_runs_;
  scheduler().wake(this);
}

void Machine::run_broker(Run& run, const Notify& log) {
  const auto client = store_link_.open_client();
  SimulatedExecutor executor(log);
  Broker broker(directory_on(*run.disk), executor, client->sessions(), simulated_config(id_), log);
  int handlers_running = 0;
  const ScopeExit stop([&] {
    if (!run.is_dead) network_.hang_up(id_, /*tells_peers=*/true);
    while (handlers_running > 0) scheduler().sleep(Duration(1));
    broker.stop();
    executor.stop();
  });
  broker.open({Network::address_of(id_)}, {Network::address_of(id_)}, network_.lifelines_from(id_),
              [this](const BrokerRecord& peer) { return network_.connect(id_, peer.id); });
  if (run.is_dead) return;
  network_.listen(id_, broker.incarnation(), [&](std::shared_ptr<Exchange> exchange) {
    ++handlers_running;
    broker.take(std::move(exchange));
    --handlers_running;
  });
  while (!broker.await_arrival(Duration(100))) {
    if (wait_readable(run.interrupt.descriptor(), {steady_now()}) == WaitResult::ready) return;
  }
  log("serving");
  if (!run.is_dead) ++joins_;
  wait_readable(run.interrupt.descriptor(), {});
  if (!run.is_dead) broker.leave();
}

void Machine::run_follower(Run& run, const Notify& log) {
  const auto connect = [&](const LeaderAddress& leader) {
    return std::make_unique<EpochRecorder>(*this, Endpoint::parse(leader.url).port);
  };
  CopyMeter meter;
  run_node_follower(directory_on(*run.disk), {connect, run.interrupt.descriptor(), log}, meter);
}

void Machine::stop(Program program) {
  const auto run = run_of(program);
  if (!run) return;
  run->interrupt.ring();
  const Deadline deadline = deadline_after(std::chrono::seconds(4));
  while (!run->has_ended && scheduler().wait(this, deadline)) continue;
  kill(program);
}

void Machine::kill(Program program) {
  const auto run = run_of(program);
  end_run(program, /*tells_peers=*/true);
  // The kernel would release its file locks at once. Here its threads must get so far.
  while (run && !run->has_ended) scheduler().wait(this);
}

void Machine::freeze(Program program, const std::function<void()>& meanwhile) {
  const auto run = run_of(program);
  if (run) run->is_frozen = true;
  meanwhile();
  if (run) scheduler().thaw(*run);
}

void Machine::end_run(Program program, bool tells_peers) {
  const auto run = std::exchange(run_of(program), nullptr);
  if (!run) return;
  run->is_dead = true;
  run->interrupt.ring();
  if (program == Program::follower) return;
  network_.hang_up(id_, tells_peers);
  store_link_.abandon_client();
}

void Machine::crash(MemoryFileSystem::Loss loss) {
  const Scheduler::Uninterrupted at_one_instant;
  const bool has_power = loss == MemoryFileSystem::Loss::nothing;
  end_run(Program::follower, has_power);
  end_run(Program::broker, has_power);
  auto disk = copy_disk();
  disk->restart(loss, static_cast<uint32_t>(chance().bits()));
  replace_disk(std::move(disk));
}

void Machine::await_exits() {
  while (unfinished_runs_ > 0) scheduler().wait(this);
}

void Machine::replace_disk(std::unique_ptr<MemoryFileSystem> disk) {
  disk_ = std::move(disk);
  disk_->observe([this, &observed = *disk_](const MemoryFileSystem::Call& call) { observe(observed, call); });
}

void Machine::await_disk_work(Duration patience) {
  changes_to_await_ = chance().between(1, 12);
  scheduler().wait(&changes_to_await_, deadline_after(patience));
}

void Machine::await_fetched_records(Duration patience) {
  scheduler().wait(&fetched_epochs_, deadline_after(patience));
}

/// Lets a fault that waits for this moment strike before the calling thread goes on.
void Machine::yield_to(const void* awaited) {
  scheduler().wake(awaited);
  scheduler().sleep(std::chrono::microseconds(10));
}

void Machine::observe(const MemoryFileSystem& disk, const MemoryFileSystem::Call& call) {
  // The dead keep a disk that has been replaced, and may do there what they like.
  if (&disk != disk_.get()) return;
  const bool syncs = call.name.starts_with("sync");
  if (call.changes && --changes_to_await_ == 0) yield_to(&changes_to_await_);
  if (syncs || (call.changes && chance().one_in(8)))
    scheduler().sleep(chance().time_up_to(longest_disk_delay_));
  if (&disk != disk_.get()) return;
  if (is_in_dead_process() && call.name != "wait") fail(ErrorCode::io, "the process is dead");
  if (call.name == "write" && call.path.native().ends_with(".log")) check_fence(call.path);
}

/// A follower must not append what it has fetched in an epoch that its replica has left.
void Machine::check_fence(const Path& segment) {
  const auto fetched = fetched_epochs_.find(scheduler().thread_number());
  const Path directory = segment.parent_path();
  if (fetched == fetched_epochs_.end() || !fetched->second.contains(directory)) return;
  const LeaderEpoch epoch = fetched->second.at(directory);
  const auto state = PartitionState::decode(disk_->content(directory / file_name::state));
  if (state && state->leader_epoch > epoch && !is_in_dead_process()) {
    trace_.violate("follower {} writes to {} for the past epoch {}, and the replica is in epoch {}", id_,
                   segment, epoch, state->leader_epoch);
  }
}

}  // namespace klog::test
