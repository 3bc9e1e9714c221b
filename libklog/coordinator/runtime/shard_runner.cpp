#include "libklog/coordinator/runtime/shard_runner.h"

#include <algorithm>

#include "libklog/format/control_record.h"
#include "libklog/storage/compaction/internal_compaction.h"

namespace klog {
namespace {

void raise_to(std::atomic<Offset>& known, Offset end) {
  for (Offset seen = known; seen < end && !known.compare_exchange_weak(seen, end);) continue;
}

}  // namespace

/// An operation that has made records. Its request is answered when the runner has finished the operation and
/// the partition has told the outcome, in whichever order that happens.
struct ShardRunner::Write {
  ByteBuffer batch;
  std::shared_ptr<VerificationGuard> guard;
  bool needs_commit = true;
  std::vector<std::function<void()>> after_append;
  Reply<> done;
  std::atomic<bool> is_settled = false;  ///< The batch is in the log, or has been given up.
  KafkaError error = KafkaError::none;
  std::atomic<int> awaited = 2;

  void count_down() {
    if (--awaited == 0) done(error);
  }
};

KafkaError ShardRunner::Context::error_for_client(KafkaError error) const {
  using enum KafkaError;
  switch (error) {
    case not_leader_or_follower:
    case unknown_topic_or_partition: return not_coordinator;
    case leader_not_available:
    case not_enough_replicas:
    case not_enough_replicas_after_append:
    case request_timed_out:
    case kafka_storage_error: return coordinator_not_available;
    // A cluster's node mends its files, or hands the partition over. Elsewhere, trying again does not help.
    case corrupt_message:
      return topic.directory.is_cluster_node() ? coordinator_not_available : unknown_server_error;
    case invalid_request: return unknown_server_error;
    default: return error;
  }
}

KafkaError ShardRunner::Context::error_for_client(const Error& error) const {
  if (const auto* refusal = dynamic_cast<const ApiError*>(&error)) return error_for_client(refusal->error());
  if (dynamic_cast<const Fenced*>(&error) != nullptr) return KafkaError::not_coordinator;
  if (dynamic_cast<const RetriableError*>(&error) != nullptr) return KafkaError::coordinator_not_available;
  topic.log(error.what());
  switch (error.code()) {
    case ErrorCode::busy: return KafkaError::coordinator_load_in_progress;
    case ErrorCode::io:
    case ErrorCode::no_space:
    case ErrorCode::too_large: return KafkaError::coordinator_not_available;
    case ErrorCode::damaged:
    case ErrorCode::bad_input: return error_for_client(KafkaError::corrupt_message);
    default: return KafkaError::unknown_server_error;
  }
}

ShardRunner::ShardRunner(Context& context, int32_t partition)
    : context_(context),
      number_(partition),
      compaction_(context.topic.queues.background,
                  [this] {
                    compact();
                    return no_deadline;
                  }),
      job_(context.topic.queues.disk, [this] { return step(); }) {}

ShardRunner::~ShardRunner() {
  job_.stop();
  if (write_)
    write_->after_append.clear();  // They belong to the machine, and the partition shares the write.
}

void ShardRunner::submit(Request request, Reply<> done) {
  // A response that cannot be encoded must not disturb the requests of others.
  auto guarded = [&log = context_.topic.log, done = std::move(done)](KafkaError error) {
    run_or_report(log, "cannot answer a client", [&] { done(error); });
  };
  {
    const std::scoped_lock guard(mutex_);
    arrived_.push_back({std::move(request), std::move(guarded), deadline_after(context_.topic.timeout)});
  }
  job_.wake();
}

std::shared_ptr<StateMachine> ShardRunner::loaded_machine() {
  const std::scoped_lock guard(mutex_);
  return started_ && !partition_->has_resigned() ? started_ : nullptr;
}

Deadline ShardRunner::step() {
  if (!write_) begin_round();
  while (finish_write() && !round_.empty()) run_next_request();
  if (!write_) end_round();
  if (write_) return no_deadline;  // The partition wakes the job.
  const Deadline next_tick = machine_ ? machine_->next_tick() : no_deadline;
  const std::scoped_lock guard(mutex_);
  if (!arrived_.empty()) job_.wake();
  return next_tick;
}

void ShardRunner::begin_round() {
  {
    const std::scoped_lock guard(mutex_);
    std::ranges::move(std::exchange(arrived_, {}), std::back_inserter(round_));
  }
  if (partition_ && partition_->has_resigned()) unload();
  if (machine_ && has_passed(machine_->next_tick()))
    run_own(&StateMachine::tick, [](KafkaError /*logged*/) {});
}

void ShardRunner::end_round() {
  if (partition_ && partition_->has_resigned()) unload();
  if (!machine_) return;
  bool has_closed_segment = false;
  if (std::exchange(has_written_, false)) {
    best_effort("the next request that needs the log meets the same failure", [&] {
      const Offset segment = follower_->active_segment();
      has_closed_segment = std::exchange(segment_, segment) != segment;
      if (follower_->has_begun()) catch_up();
    });
  }
  if (has_closed_segment && partition_->topic()->topic.has_policy)
    run_own(&StateMachine::expire, [this](KafkaError /*logged*/) { compaction_.wake(); });

  const int64_t bytes = machine_->replayed_bytes();
  const int64_t total = context_.replayed_bytes += bytes - std::exchange(counted_bytes_, bytes);
  if (total > context_.topic.max_replayed_bytes) forget_replayed();
}

void ShardRunner::run_next_request() {
  const InternalTopic& topic = context_.topic;
  std::shared_ptr<Partition> led;
  KafkaError refusal = KafkaError::not_coordinator;
  try {
    if (const auto metadata = topic.metadata.find(topic.name))
      led = topic.partitions.leader(metadata, number_);
  } catch (const Error& error) {
    refusal = context_.error_for_client(error);
  }
  if (led && led != partition_) return load(std::move(led));
  const Task task = std::move(round_.front());
  round_.pop_front();
  if (!led) return task.done(refusal);
  has_passed(task.deadline) ? task.done(KafkaError::coordinator_not_available) : run(task);
}

void ShardRunner::load(std::shared_ptr<Partition> partition) {
  unload();
  machine_ = context_.make_machine(partition->directory());
  follower_.emplace(partition->directory());
  durable_end_ = std::make_shared<std::atomic<Offset>>();
  {
    const std::scoped_lock guard(mutex_);
    partition_ = std::move(partition);
  }
  best_effort("the replay meets the same failure", [&] { segment_ = follower_->active_segment(); });
  run_own(&StateMachine::start, [this](KafkaError error) {
    if (error != KafkaError::none) {
      unload();
      for (const Task& task : std::exchange(round_, {})) task.done(error);
      return;
    }
    partition_->on_resignation([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->job_.wake();
    });
    const std::scoped_lock guard(mutex_);
    started_ = machine_;
  });
}

void ShardRunner::unload() {
  const std::shared_ptr<Partition> leaving = partition_;  // So that it is not destroyed under the mutex.
  {
    const std::scoped_lock guard(mutex_);
    started_.reset();
    partition_.reset();
  }
  machine_.reset();
  context_.replayed_bytes -= std::exchange(counted_bytes_, 0);
}

/// Runs an operation that no client has asked for. `done` runs as a part of the job.
void ShardRunner::run_own(void (StateMachine::*work)(ShardOperation&), Reply<> done) {
  const auto request = [work](StateMachine& machine, ShardOperation& operation) {
    (machine.*work)(operation);
    operation.needs_commit = false;
  };
  run({request, std::move(done), deadline_after(context_.topic.timeout)});
}

void ShardRunner::run(const Task& task) {
  ShardOperation operation{[this] { catch_up(); }, partition_->epoch()};
  KafkaError error = KafkaError::none;
  try {
    task.request(*machine_, operation);
  } catch (const Error& failure) {
    error = context_.error_for_client(failure);
  }
  if (error == KafkaError::none && !operation.records.empty()) {
    write_ = std::make_shared<Write>();
    write_->needs_commit = operation.needs_commit;
    write_->after_append = std::move(operation.after_append);
    write_->done = task.done;
    ByteBuffer scratch;
    const std::span<char> sealed = operation.records.finish({}, scratch);
    if (operation.guard) make_transactional(sealed, operation.producer);
    write_->guard = std::move(operation.guard);
    write_->batch.append({sealed.data(), sealed.size()});
    return append(write_, task.deadline);
  }
  run_actions(std::move(operation.after_append));
  error == KafkaError::none&& operation.needs_commit ? answer_read(task) : task.done(error);
}

void ShardRunner::append(const std::shared_ptr<Write>& write, Deadline deadline) {
  const auto settle = [write, weak = weak_from_this()] {
    const auto self = weak.lock();
    if (!write->is_settled.exchange(true) && self) self->job_.wake();
  };
  const auto done = [write, settle, weak = weak_from_this(), id = partition_->id(),
                     durable_end = durable_end_](const Outcome& outcome, const Appended& appended) {
    const auto self = weak.lock();
    if (!self) return;
    if (write->needs_commit) {
      raise_to(*durable_end, appended.end);
      write->error = self->context_.error_for_client(outcome.error);
    } else if (outcome.error != KafkaError::none) {
      self->context_.topic.log(
          fmt::format("{} goes on without a record: {}", id, outcome.message.value_or("")));
    }
    write->count_down();
    settle();
  };
  AppendRequest request{.batch = {write->batch.data(), write->batch.size()},
                        .batch_owner = write,
                        .acks = write->needs_commit ? Acks::durable : Acks::leader,
                        .deadline = deadline,
                        .done = done,
                        .guard = write->guard};
  if (write->needs_commit) request.written = [settle](const Appended& /*appended*/) { settle(); };
  try {
    partition_->append(std::move(request));
  } catch (const Error& error) {
    done(outcome_of(error, context_.topic.log), {});
  }
}

/// Returns false while the last operation's records are on their way to the log.
bool ShardRunner::finish_write() {
  if (!write_) return true;
  if (!write_->is_settled) return false;
  const std::shared_ptr<Write> write = std::exchange(write_, nullptr);
  has_written_ = true;
  run_actions(std::move(write->after_append));
  write->count_down();
  return true;
}

void ShardRunner::run_actions(std::vector<std::function<void()>> actions) {
  for (auto& action : actions)
    run_or_report(context_.topic.log, "cannot answer a client", std::exchange(action, {}));
}

/// Waits until nothing that the request has seen can be taken back by a later leader.
void ShardRunner::answer_read(const Task& task) {
  if (context_.topic.reads_only_durable) return answer_durable_read(task);
  const auto answer = [done = task.done, weak = weak_from_this()](const Outcome& outcome) {
    // With too few replicas the high watermark stands still, and readers would wait for as long.
    const bool stands_still = outcome.error == KafkaError::not_enough_replicas ||
                              outcome.error == KafkaError::not_enough_replicas_after_append;
    if (const auto self = weak.lock())
      done(stands_still ? KafkaError::none : self->context_.error_for_client(outcome.error));
  };
  partition_->when_committed(follower_->position(), task.deadline, answer);
}

void ShardRunner::answer_durable_read(const Task& task) {
  const Offset end = follower_->position();
  if (end <= durable_end_->load()) return task.done(KafkaError::none);
  const auto answer = [done = task.done, weak = weak_from_this(), durable_end = durable_end_,
                       end](const Outcome& outcome) {
    if (outcome.error == KafkaError::none) raise_to(*durable_end, end);
    if (const auto self = weak.lock()) done(self->context_.error_for_client(outcome.error));
  };
  partition_->when_synced(
      end, task.deadline,
      [partition = partition_, end, deadline = task.deadline, answer](const Outcome& synced) {
        if (synced.error != KafkaError::none) return answer(synced);
        partition->when_committed(end, deadline, answer);
      });
}

void ShardRunner::catch_up() {
  try {
    const bool has_read = follower_->follow([&](const FetchedBatch& batch) { machine_->replay(batch); },
                                            [&] {
                                              machine_->forget_replayed();
                                              // A repair may have cut the log.
                                              durable_end_ = std::make_shared<std::atomic<Offset>>();
                                            });
    // A log that has lost its end reads well, and tells of an old state.
    if (has_read) partition_->check_log_is_whole();
  } catch (const Error& error) {
    forget_replayed();
    // Another replica can take over from damaged files, but would find the same senseless record.
    if (dynamic_cast<const UnreadableRecord*>(&error) == nullptr) partition_->note_failure(error);
    throw;
  }
}

void ShardRunner::forget_replayed() {
  follower_->rewind();
  machine_->forget_replayed();
  context_.replayed_bytes -= std::exchange(counted_bytes_, 0);
}

void ShardRunner::compact() {
  const InternalTopic& topic = context_.topic;
  const auto partition = topic.partitions.find({topic.name, number_});
  if (!partition) return;
  run_or_report(topic.log, fmt::format("{} is not compacted", partition->directory().directory()), [&] {
    compact_internal_partition(partition->directory(), partition->topic()->settings, topic.log);
  });
}

}  // namespace klog
