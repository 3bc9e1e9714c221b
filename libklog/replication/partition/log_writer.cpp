#include "libklog/replication/partition/log_writer.h"

#include "libklog/base/scope_exit.h"
#include "libklog/storage/topic/topic_editor.h"

namespace klog {
namespace {

// How much log a restart may have to read to know the producers again.
constexpr int64_t snapshot_interval_bytes = 256 * mib;
constexpr int64_t snapshot_at_close_bytes = 1 * mib;

// A larger sync is no step of a round, and neither is a lone one on a slower disk. Those get a thread, and
// requests are served meanwhile.
constexpr Duration quick_sync_time{2};
constexpr int64_t quick_sync_bytes = 256 * kib;

constexpr Deadline at_once = Deadline::min();

Outcome no_longer_led(const TopicPartition& id) {
  return {KafkaError::not_leader_or_follower, fmt::format("this broker no longer leads {}", id)};
}

}  // namespace

// Any thread: asking for work.

void LogWriter::write(Write write) {
  Guard guard(mutex_);
  if (is_retired_) {
    guard.unlock();
    return write.done(no_longer_led(directory_.id()));
  }
  writes_.push_back(std::move(write));
  schedule(std::move(guard));
}

void LogWriter::retire() {
  Guard guard(mutex_);
  is_retired_ = true;
  const std::list<Write> refused = std::exchange(writes_, {});
  schedule(std::move(guard));
  for (const Write& write : refused) write.done(no_longer_led(directory_.id()));
}

void LogWriter::admit() {
  Guard guard(mutex_);
  room_ = Room::granted;
  schedule(std::move(guard));
}

void LogWriter::evict() {
  Guard guard(mutex_);
  wants_close_ = room_ != Room::none;
  schedule(std::move(guard));
}

/// When the next write, or the next step of a sync, can be tried.
Deadline LogWriter::next_work() const {
  Deadline due = !writes_.empty() || (sync_ && sync_->has_run) ? write_retry_.due() : no_deadline;
  if (!sync_ && is_dirty() && turn_ != Turn::requested)
    due = std::min(due, std::max(sync_due_, sync_retry_.due()));
  return due;
}

Deadline LogWriter::next_round() const {
  if (room_ == Room::requested) return no_deadline;
  if (room_ == Room::none || (writer_ && !wants_close_ && !is_retired_)) return next_work();
  // The writer is about to open its files, or to close them once its sync has run.
  return sync_ && !sync_->has_run ? no_deadline : at_once;
}

void LogWriter::schedule(Guard guard) {
  const Deadline due = is_in_round_ ? no_deadline : next_round();
  if (due == no_deadline) return;
  if (has_passed(due)) {
    is_in_round_ = true;
    // An append to an open log touches only the page cache, and is not worth waking a thread for.
    const bool may_block = is_likely_to_block();
    guard.unlock();
    if (!may_block) return context_.queues.requests.run_next([self = shared()] { self->run_round(); });
    return context_.queues.disk.run([self = shared()] { self->run_round(); });
  }
  if (timer_ && timer_->first <= due) return;
  const auto later = std::exchange(timer_, context_.queues.timers.run_at(due, [self = shared(), due] {
    Guard firing(self->mutex_);
    if (self->timer_ && self->timer_->first == due) self->timer_.reset();
    self->schedule(std::move(firing));
  }));
  guard.unlock();
  if (later) context_.queues.timers.cancel(*later);
}

/// Like schedule(), for a task of the disk queue that has nothing else to do.
void LogWriter::run_round_here(Guard guard) {
  if (is_in_round_ || !has_passed(next_round()) || is_likely_to_block()) return schedule(std::move(guard));
  is_in_round_ = true;
  guard.unlock();
  run_round();
}

bool LogWriter::is_likely_to_block() const {
  // Recording a failed sync waits for the write lock.
  const bool has_sync_failed = sync_ && sync_->has_run && sync_->files.has_failed();
  return !writer_ || wants_close_ || is_retired_ || has_sync_failed ||
         (!writes_.empty() && writes_.front().needs_producers && !writer_->producers().is_loaded()) ||
         (!writes_.empty() && writes_.front().needs_transactions && writer_->log().lacks_transactions());
}

// The round, and writing.

void LogWriter::run_round() {
  const ScopeExit end_round([&] {
    Guard guard(mutex_);
    is_in_round_ = false;
    schedule(std::move(guard));
  });
  Guard guard(mutex_);
  const bool has_synced = sync_ && sync_->has_run;
  const bool is_closing = wants_close_ || is_retired_;
  guard.unlock();

  if (has_synced && (is_closing || has_passed(write_retry_.due()))) finish_sync();
  const bool is_sync_stuck = has_synced && sync_;
  // An evicted writer takes no more writes, or it might never be done with syncing.
  if (!is_closing || !writer_) run_writes();
  if (is_closing && !sync_ && writer_ && writer_->is_snapshot_due(snapshot_at_close_bytes)) sync_by(at_once);
  if (!sync_ && is_dirty() && (is_closing || (has_passed(sync_due_) && has_turn()))) begin_sync(is_closing);

  guard.lock();
  const bool has_no_use_for_room = !writer_ && !has_passed(next_work());
  guard.unlock();
  if (has_no_use_for_room || (is_closing && (!sync_ || is_sync_stuck))) close();
}

/// Whether work may be tried now. A writer that is closed asks for room, but not while its lock is held.
bool LogWriter::is_ready(LockRetry& retry) {
  if (!has_passed(retry.due())) return false;
  if (writer_) return true;
  if (retry.is_still_held(directory_.fs(), context_.log)) return false;
  Guard guard(mutex_);
  if (room_ == Room::none) {
    room_ = Room::requested;
    guard.unlock();
    context_.open_writers.request(shared());
    guard.lock();
  }
  return room_ == Room::granted;
}

/// Runs `work` on the open writer. Returns false if another process holds a lock.
bool LogWriter::attempt(LockRetry& retry, const std::function<void()>& work) {
  return retry.attempt(directory_.fs(), context_.log, [&] {
    if (!writer_) open();
    work();
  });
}

void LogWriter::open() {
  const auto topic = owner_.topic();
  FileSystem& fs = directory_.fs();
  if (!fence_ && !fs.exists(directory_.directory())) {
    // A new, empty directory would give out offsets again, and stand in the way of the move.
    if (opened_directory_ != FileId() && patience_.lasts())
      refuse(KafkaError::not_leader_or_follower, "{} may be on its way to another disk", directory_.id());
    TopicEditor(context_.directory, context_.log).complete(topic->topic, directory_.id().partition);
  }
  patience_ = {};
  writer_ = std::make_unique<IdempotentWriter>(
      PartitionWriter(PartitionAccess(directory_, context_.claim, context_.log), topic->settings));
  writer_->lead_under(fence_);
  writer_->log().expect_to_be_alone();
  const FileId id = fs.info(directory_.directory()).value_or(FileInfo()).id;
  if (std::exchange(opened_directory_, id) != id) unsynced_generation_ = -1;  // The writes went elsewhere.
}

/// Whether the partition's path has left the files that are open, although the topic is still the same.
bool LogWriter::has_moved() const {
  bool has_moved = false;
  best_effort("the error that has led here is passed on", [&] {
    const auto found = directory_.fs().info(directory_.directory());
    if (!writer_ || (found && found->id == opened_directory_)) return;
    const auto topic = context_.directory.find_topic(directory_.id().topic);
    has_moved = topic && topic->id == owner_.topic()->topic.id && (found || !fence_);
  });
  return has_moved;
}

/// Only the writes that are queued at the start, so that a steady stream of them cannot put off the sync.
void LogWriter::run_writes() {
  Guard guard(mutex_);
  for (size_t left = writes_.size(); left > 0 && !writes_.empty(); --left) {
    std::list<Write> taken;
    taken.splice(taken.end(), writes_, writes_.begin());
    guard.unlock();
    const Write& write = taken.front();
    const bool is_over =
        (write.is_wanted && !write.is_wanted()) || (is_ready(write_retry_) && run_write(write));
    if (is_over) taken.clear();
    guard.lock();
    if (is_over) continue;
    if (!is_retired_) return writes_.splice(writes_.begin(), taken);
    guard.unlock();
    return write.done(no_longer_led(directory_.id()));
  }
  if (writes_.empty() && !sync_) write_retry_.reset();
}

/// Returns false if the write has to stay in the queue.
bool LogWriter::run_write(const Write& write) {
  Outcome outcome;
  try {
    const bool has_run = attempt(write_retry_, [&] {
      writer_->configure(owner_.topic()->settings);
      writer_->log().set_sync_follows(write.awaits_sync);
      write.work(*writer_);
    });
    if (!has_run) return false;
    if (write.appends) sync_by(deadline_after(background_sync_interval));
    is_urgent_ = is_urgent_ || !write.expects_more;
    context_.open_writers.note_use(*this);
    owner_.note_written(writer_->log());
  } catch (const ApiError& refusal) {
    outcome = {refusal.error(), refusal.what()};
  } catch (const Error& error) {
    if (error.code() == ErrorCode::not_found && has_moved()) {
      const Guard guard(mutex_);
      wants_close_ = true;
      return false;
    }
    if (!sync_ && !is_dirty()) writer_.reset();  // The partition may be repaired or made anew.
    outcome = owner_.note_failed_write(error);
  }
  write.done(outcome);
  return true;
}

// Syncing.

void LogWriter::sync(Done done) {
  sync_by(at_once);
  if (done) sync_waiters_.push_back(std::move(done));
}

void LogWriter::sync_by(Deadline due) {
  if (!is_dirty()) unsynced_generation_ = writer_->log().state().generation;
  sync_due_ = std::min(sync_due_, due);
}

/// Asks for a turn if the sync needs one. A cluster's leader syncs at once, beside its followers.
bool LogWriter::has_turn() {
  Guard guard(mutex_);
  if (turn_ >= Turn::granted || fence_ || sync_waiters_.empty()) return true;
  const bool has_joined = std::exchange(turn_, Turn::requested) == Turn::requested;
  guard.unlock();
  if (!has_joined) {
    context_.sync_rounds.join([self = shared()](bool has_company) { self->take_turn(has_company); },
                              is_urgent_);
  } else {
    context_.sync_rounds.note_write(is_urgent_);
  }
  return false;
}

void LogWriter::take_turn(bool has_company) {
  Guard guard(mutex_);
  if (turn_ != Turn::requested) return;  // The writer has synced on its own, in order to close.
  turn_ = has_company ? Turn::granted_in_company : Turn::granted;
  run_round_here(std::move(guard));
}

LogWriter::Turn LogWriter::end_turn() {
  is_urgent_ = false;
  const Guard guard(mutex_);
  return std::exchange(turn_, Turn::none);
}

void LogWriter::begin_sync(bool is_closing) {
  if (!is_ready(sync_retry_)) return;
  const bool has_waited = sync_retry_.is_waiting();
  std::optional<PartitionWriter::Sync> files;
  try {
    const bool has_begun = attempt(sync_retry_, [&] {
      PartitionWriter& log = writer_->log();
      if (!log.is_sync_owed()) {
        log.lock_for_write().owe_sync();  // The writes were made before the files were last opened.
      } else if (has_waited) {
        log.lock_for_write();  // The holder of the sync lock may have synced these writes too.
      }
      if (log.state().generation != unsynced_generation_) {
        fail(ErrorCode::io, "{} was repaired or truncated before the last records were synced",
             directory_.directory());
      }
      if (auto begun = log.begin_sync()) files.emplace(std::move(*begun));
    });
    if (!has_begun) return;
  } catch (const Error& error) {
    return fail_sync(error);
  }
  sync_due_ = no_deadline;
  const Turn turn = end_turn();
  std::vector<Done> waiters = std::exchange(sync_waiters_, {});
  auto producers =
      writer_->producers().take_due_snapshot(is_closing ? snapshot_at_close_bytes : snapshot_interval_bytes);
  if (files) {
    sync_ = std::make_unique<Sync>(
        Sync{std::move(*files), std::move(producers), std::move(waiters), unsynced_generation_});
    const auto run = [self = shared(), sync = sync_.get()] { self->run_sync(*sync); };
    const bool is_small = !sync_->producers && sync_->files.bytes() <= quick_sync_bytes;
    const bool is_step =
        is_small && (turn == Turn::granted_in_company || (turn == Turn::granted && is_disk_quick_));
    if (!is_step) return context_.queues.disk.run(run);
    if (turn == Turn::granted_in_company) sync_->files.begin_write_back();
    return context_.sync_rounds.add_step(run);
  }
  owner_.note_synced(writer_->log().synced());
  for (const Done& done : waiters) done({});
  if (producers) renew_producer_snapshot(directory_, *producers);
}

/// The one step that runs outside a round.
void LogWriter::run_sync(Sync& sync) {
  const auto began = Latency::Clock::now();
  if (sync.files.run() && sync.producers) renew_producer_snapshot(directory_, *sync.producers);
  context_.syncs.note_since(began);
  Guard guard(mutex_);
  sync.has_run = true;
  sync.was_quick = Latency::Clock::now() - began < quick_sync_time;
  run_round_here(std::move(guard));
}

void LogWriter::finish_sync() {
  try {
    if (!attempt(write_retry_, [&] { writer_->log().finish_sync(sync_->files); })) return;
  } catch (const Error& error) {
    return fail_sync(error);
  }
  is_disk_quick_ = sync_->was_quick;
  const Offset end = sync_->files.end();
  const std::vector<Done> waiters = std::move(sync_->waiters);
  sync_.reset();
  owner_.note_synced(end);
  for (const Done& done : waiters) done({});
}

/// Gives up the sync lock, and leaves the writes of the unfinished sync to the next one.
void LogWriter::take_back_sync() {
  if (!sync_) return;
  sync_waiters_.insert(sync_waiters_.begin(), sync_->waiters.begin(), sync_->waiters.end());
  unsynced_generation_ = sync_->generation;
  sync_due_ = at_once;
  sync_.reset();
}

/// What was appended during a failed sync may be lost too, so all who wait hear of the failure.
void LogWriter::fail_sync(const Error& error) {
  take_back_sync();
  sync_due_ = no_deadline;
  end_turn();
  writer_.reset();
  const Outcome outcome = outcome_of(error, context_.log);
  owner_.note_failed_sync(error);
  for (const Done& done : std::exchange(sync_waiters_, {})) done(outcome);
}

// Closing.

/// Behind another process's lock, the log is closed unsynced, and opened again for the sync when the lock is
/// free. Otherwise a few locked partitions could keep all others from opening their files.
void LogWriter::close() {
  take_back_sync();
  writer_.reset();
  Guard guard(mutex_);
  if (room_ != Room::granted) return;
  room_ = Room::none;
  wants_close_ = false;
  guard.unlock();
  context_.open_writers.release(*this);
}

void LogWriter::stop(bool syncs) {
  Guard guard(mutex_);
  is_in_round_ = true;  // For good.
  is_retired_ = true;
  const std::list<Write> refused = std::exchange(writes_, {});
  guard.unlock();
  if (syncs && sync_ && sync_->files.has_failed()) finish_sync();
  take_back_sync();
  if (syncs && (is_dirty() || (writer_ && writer_->is_snapshot_due(snapshot_at_close_bytes)))) {
    klog::attempt(context_.log, [&] {
      if (!writer_) open();
      writer_->sync(snapshot_at_close_bytes);
    });
  }
  writer_.reset();
  sync_due_ = no_deadline;
  const std::vector<Done> waiters = std::exchange(sync_waiters_, {});
  if (!syncs) return;
  for (const Write& write : refused) write.done(no_longer_led(directory_.id()));
  for (const Done& done : waiters) done(no_longer_led(directory_.id()));
}

}  // namespace klog
