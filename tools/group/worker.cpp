#include "tools/group/worker.h"

#include <algorithm>
#include <system_error>

#include "tools/shared/cli/interrupt.h"
#include "tools/shared/cli/messages.h"

namespace klog {
namespace {

/// A transaction costs several syncs, which is more than a quick run of a batch. So such runs share one.
constexpr Duration shared_commit_delay{100};

std::optional<Duration> turn_for(const Worker::Options& options, Duration commit_delay) {
  if (!options.follows && options.parallel == 1) return std::nullopt;
  return commit_delay;  // Each partition has its own transaction.
}

}  // namespace

Worker::Worker(GroupConsumer& member, OutputCommitter& committer, const JobRunner& runner, JobOutput& output,
               const Options& options)
    : member_(member),
      committer_(committer),
      runner_(runner),
      output_(output),
      options_(options),
      commit_delay_(committer.uses_transactions() && options.batch > 1 ? shared_commit_delay : Duration(0)),
      backlog_(options.parallel),
      reader_(member, committer, backlog_,
              {options.follows, options.batch, options.delay, turn_for(options, commit_delay_)}) {
  member_.before_handover([this] { finish_started(/*all=*/false); });
  member_.wake_on(job_ended_.descriptor());
}

Worker::~Worker() {
  member_.before_handover({});
  for (const Slot& slot : slots_) slot.cancel.ring();
  for (Slot& slot : slots_) {
    if (slot.thread.joinable()) slot.thread.join();
  }
}

void Worker::run() {
  work();
  finish_started(/*all=*/has_stopped_reading_);
  if (error_) std::rethrow_exception(error_);
  // All offsets are committed once more, which tells offsets.retention.minutes how long the group was in use.
  member_.commit(committed_);
  if (may_start() && may_read()) reader_.tell_of_open_transactions();
}

void Worker::work() {
  poll(Deadline());
  for (collect(); may_start() && !has_stopped_reading_; collect()) {
    start_jobs();
    const bool is_idle = slots_.empty();
    if (!runs_in_threads()) collect();
    // With threads, the next jobs run during the commit.
    const bool has_committed = (is_idle || has_passed(commit_due())) && commit();
    if (!may_start() || has_stopped_reading_) return;
    if (has_committed) {
      poll(Deadline());  // The backlog may have room again.
    } else if (is_idle && (!may_read() || (reader_.has_read_its_share() && member_.is_settled()))) {
      return;
    } else if (has_free_slot()) {
      poll(std::min(commit_due(), may_read() ? reader_.next_due() : no_deadline));
    } else {
      wait_readable(job_ended_.descriptor(), {commit_due(), options_.interrupt});
      poll(Deadline());
    }
  }
}

bool Worker::may_start() const { return !has_failed_ && Interrupt::stop_signal() == 0; }

/// A dropped job's records may be read again, and must not run beside it.
bool Worker::has_free_slot() const {
  return std::ssize(slots_) < options_.parallel && std::ranges::none_of(slots_, &Slot::is_dropped);
}

void Worker::start_jobs() {
  while (may_start() && has_free_slot()) {
    if (auto job = backlog_.start_next(/*only_gaps=*/false)) {
      start(std::move(job));
      continue;
    }
    int64_t records = 0;
    if (may_read()) use_source([&] { records = reader_.read(options_.count - records_read_); });
    if (records == 0) return;
    records_read_ += records;
  }
}

void Worker::start(std::shared_ptr<QueuedJob> job) {
  Slot& slot = slots_.emplace_back();
  slot.job = std::move(job);
  const auto run = [this, &slot] {
    runner_.run(*slot.job, slot.cancel.descriptor());
    slot.has_ended = true;
    job_ended_.ring();
  };
  if (!runs_in_threads()) return run();
  try {
    slot.thread = std::thread(run);
  } catch (const std::system_error& error) {
    slots_.pop_back();
    fail_with(std::make_exception_ptr(
        Error(ErrorCode::io, fmt::format("cannot start a thread: {}", error.what()))));
  }
}

/// Frees the slots of the jobs that have ended.
void Worker::collect() {
  if (slots_.empty()) return;
  job_ended_.silence();
  slots_.remove_if([&](Slot& slot) {
    if (!slot.has_ended) return false;
    if (slot.thread.joinable()) slot.thread.join();
    if (!slot.is_dropped) finish(*slot.job);
    return true;
  });
  // A thread rings after it has set its flag, and so perhaps after the first silence().
  if (slots_.empty()) job_ended_.silence();
}

void Worker::finish(QueuedJob& job) {
  try {
    output_.stage(job);
    if (job.error) std::rethrow_exception(job.error);
  } catch (const std::exception&) {
    fail_with(std::current_exception());
  }
  if (job.done < job.records.size()) has_left_work_ = true;
  backlog_.finish(job);
}

void Worker::fail_with(std::exception_ptr error) {
  if (!error_) error_ = std::move(error);
  has_failed_ = true;
  for (const Slot& slot : slots_) slot.cancel.ring();
}

/// After an error of the source, the records that were read before it are still done and committed.
void Worker::use_source(const std::function<void()>& use) {
  try {
    use();
  } catch (const Error&) {
    if (!error_) error_ = std::current_exception();
    has_stopped_reading_ = true;
  }
}

Deadline Worker::commit_due() const {
  const Deadline since = backlog_.finished_since();
  return since == no_deadline || has_failed_to_commit_ ? no_deadline : since + commit_delay_;
}

/// Returns whether there was anything to commit.
bool Worker::commit() {
  if (commit_due() == no_deadline) return false;
  Backlog::Finished finished = backlog_.take_finished();
  try {
    if (options_.syncs_stdout) stdout_file_.sync();
    for (const TopicPartition& id : committer_.commit(member_, finished.progress)) {
      finished.progress.erase(id);
      records_read_ -= finished.records[id];
      drop(id);
      reader_.rewind(id);
    }
  } catch (const std::exception&) {
    has_failed_to_commit_ = true;  // A later commit would pass the output that is lost.
    fail_with(std::current_exception());
    return false;
  }
  for (const auto& [id, progress] : finished.progress) {
    committed_[id] = progress.next;
    committed_records_ += finished.records[id];
    dead_letters_ += std::ssize(finished.dead_letters[id]);
    for (const std::string& message : finished.dead_letters[id]) warn(message);
  }
  return true;
}

void Worker::drop(const TopicPartition& id) {
  records_read_ -= backlog_.drop(id);
  committed_.erase(id);
  for (Slot& slot : slots_) {
    if (slot.job->id != id) continue;
    slot.is_dropped = true;
    slot.cancel.ring();
  }
}

void Worker::poll(Deadline deadline) {
  use_source([&] {
    const Consumer::Changes changes = member_.poll({deadline, options_.interrupt});
    for (const Cursor* cursor : changes.removed) drop(cursor->id());
    if (may_start()) reader_.apply(changes);
  });
}

/// Waits for the running jobs, and commits. It also runs the jobs that would hold a finished one back from
/// the commit, or with `all`, every job that has been read.
void Worker::finish_started(bool all) {
  for (collect();; collect()) {
    while (may_start() && has_free_slot()) {
      auto job = backlog_.start_next(/*only_gaps=*/!all);
      if (!job) break;
      start(std::move(job));
    }
    if (slots_.empty()) break;
    if (has_passed(commit_due())) commit();
    wait_readable(job_ended_.descriptor(), {commit_due()});
  }
  commit();
}

}  // namespace klog
