#pragma once

#include "libklog/coordinator/runtime/shard_runner.h"
#include "libklog/replication/partition/lock_retry.h"

namespace klog {

/// Keeps state in an internal topic: one `Machine`, a StateMachine, for each partition that this broker
/// leads. It loads a partition at first use, runs its requests and ticks in order, appends their records, and
/// answers once those are committed. No thread waits meanwhile, and the requests that follow share the sync.
///
/// Any thread may call it. Stop the queues before destroying it.
template <typename Machine>
class CoordinatorRuntime {
 public:
  using MakeMachine = std::function<std::shared_ptr<Machine>(const PartitionDirectory&)>;

  CoordinatorRuntime(InternalTopic topic, MakeMachine make) : context_{std::move(topic), std::move(make)} {}

  /// Runs `request` on the partition's machine. `done` hears an error that a coordinator's client
  /// understands: what the request has thrown, or why its records are not known to be committed.
  void run(int32_t partition, std::function<void(Machine&, ShardOperation&)> request, Reply<> done) {
    runner_of(partition).submit(
        [request = std::move(request)](StateMachine& machine, ShardOperation& operation) {
          request(static_cast<Machine&>(machine), operation);
        },
        std::move(done));
  }

  /// Like run(), for a request that returns a result. With an error, the reply gets an empty result.
  template <typename Result>
  void ask(int32_t partition, std::function<Result(Machine&, ShardOperation&)> request, Reply<Result> reply) {
    const auto result = std::make_shared<Result>();
    run(
        partition,
        [result, request = std::move(request)](Machine& machine, ShardOperation& operation) {
          *result = request(machine, operation);
        },
        [result, reply = std::move(reply)](KafkaError error) {
          reply(error, error == KafkaError::none ? std::move(*result) : Result());
        });
  }

  /// The partition's machine, or null unless it is loaded. This is for requests that must not queue behind
  /// the disk. Operations run meanwhile, so the caller may use only what the machine guards with a mutex.
  std::shared_ptr<Machine> find_loaded(int32_t partition) {
    return std::static_pointer_cast<Machine>(runner_of(partition).loaded_machine());
  }

  /// Runs `work`, which may create the topic or a partition on a lone server, and which hands the request on
  /// as its last step. Creating takes the lock of all topics, which a tool can hold for long, so the request
  /// waits without a thread. `failed` hears the error if the work throws or cannot have the lock.
  void retry_while_locked(std::function<void()> work, const Reply<>& failed) {
    const InternalTopic& topic = context_.topic;
    const std::function<void()> answering = [this, work = std::move(work), failed] {
      try {
        work();
      } catch (const Error& error) {
        failed(error_for_client(error));
      }
    };
    if (LockRetry().attempt(topic.directory.fs(), topic.log, answering)) return;
    klog::retry_while_locked(topic.queues.disk, topic.directory.fs(), topic.log,
                             deadline_after(topic.timeout), answering, [failed](const Outcome& outcome) {
                               if (outcome.error != KafkaError::none)
                                 failed(KafkaError::coordinator_not_available);
                             });
  }

  /// Logs a failure that is not the client's fault.
  KafkaError error_for_client(const Error& error) const { return context_.error_for_client(error); }

 private:
  ShardRunner& runner_of(int32_t partition) {
    const std::scoped_lock guard(mutex_);
    std::shared_ptr<ShardRunner>& runner = runners_[partition];
    if (!runner) runner = std::make_shared<ShardRunner>(context_, partition);
    return *runner;
  }

  ShardRunner::Context context_;
  std::mutex mutex_;
  std::map<int32_t, std::shared_ptr<ShardRunner>> runners_;
};

}  // namespace klog
