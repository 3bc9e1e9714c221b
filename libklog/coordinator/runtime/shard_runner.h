#pragma once

#include <deque>
#include <mutex>

#include "libklog/base/tasks/job.h"
#include "libklog/base/tasks/server_queues.h"
#include "libklog/coordinator/runtime/log_follower.h"
#include "libklog/coordinator/runtime/reply.h"
#include "libklog/coordinator/runtime/state_machine.h"
#include "libklog/metadata/store/metadata_cache.h"
#include "libklog/replication/partition/partition_table.h"

namespace klog {

/// The topic in which a coordinator keeps its state, and the parts of the server that serve it.
struct InternalTopic {
  std::string name;
  LogDirectory directory;
  ServerQueues& queues;
  MetadataCache& metadata;
  PartitionTable& partitions;
  Notify log;
  /// The bound for the replayed state of all partitions. A partition that does not fit is replayed whenever
  /// its requests need the log.
  int64_t max_replayed_bytes = INT64_MAX;
  /// From the arrival of a request to its commit. It also bounds the queue of a partition that is stuck.
  Duration timeout{15'000};
  /// An answer tells only of what is committed and on this disk, also if too few replicas are in sync and
  /// after a restart. It is for state on which writes to other partitions depend.
  bool reads_only_durable = false;
};

/// Runs the StateMachine of one partition for a CoordinatorRuntime, through all changes of leadership.
///
/// The work is done in rounds: a tick if one is due, the requests that have arrived, and then housekeeping.
/// An operation begins when the records of the last one are in the log, and does not wait for their commit.
class ShardRunner : public std::enable_shared_from_this<ShardRunner> {
 public:
  using Request = std::function<void(StateMachine&, ShardOperation&)>;

  /// What the runners of one topic share.
  struct Context {
    InternalTopic topic;
    std::function<std::shared_ptr<StateMachine>(const PartitionDirectory&)> make_machine;
    std::atomic<int64_t> replayed_bytes = 0;

    /// Turns a failure of the partition into an error that a coordinator's client knows what to do with.
    KafkaError error_for_client(KafkaError error) const;
    KafkaError error_for_client(const Error& error) const;
  };

  ShardRunner(Context& context, int32_t partition);
  ~ShardRunner();

  // Any thread may call these two.
  void submit(Request request, Reply<> done);
  std::shared_ptr<StateMachine> loaded_machine();

 private:
  struct Task {
    Request request;
    Reply<> done;
    Deadline deadline;
  };
  struct Write;

  Deadline step();
  void begin_round();
  void end_round();
  void run_next_request();
  void load(std::shared_ptr<Partition> partition);
  void unload();

  void run(const Task& task);
  void append(const std::shared_ptr<Write>& write, Deadline deadline);
  bool finish_write();
  void run_actions(std::vector<std::function<void()>> actions);
  void answer_read(const Task& task);
  void answer_durable_read(const Task& task);
  void run_own(void (StateMachine::*work)(ShardOperation&), Reply<> done);

  void catch_up();
  void forget_replayed();
  void compact();

  Context& context_;
  const int32_t number_;

  std::mutex mutex_;  ///< For the next two members, and to change partition_.
  std::deque<Task> arrived_;
  std::shared_ptr<StateMachine> started_;  ///< The machine, once its start() has succeeded.

  // The rest belongs to the job.
  std::shared_ptr<Partition> partition_;  ///< The leadership that machine_ stands for.
  std::shared_ptr<StateMachine> machine_;
  std::optional<LogFollower> follower_;
  /// The log is known to be committed and synced below this offset. The partition's callbacks share it.
  std::shared_ptr<std::atomic<Offset>> durable_end_;
  std::deque<Task> round_;
  std::shared_ptr<Write> write_;   ///< The operation whose records are on their way to the log.
  bool has_written_ = false;       ///< In this round.
  std::optional<Offset> segment_;  ///< The base of the active segment, to notice that one has been closed.
  int64_t counted_bytes_ = 0;      ///< This partition's share of the context's replayed_bytes.

  Job compaction_;
  Job job_;
};

}  // namespace klog
