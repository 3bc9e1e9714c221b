#include "libklog/replication/partition/partition.h"

#include "libklog/replication/partition/delayed_operation.h"
#include "libklog/replication/partition/queued_batch.h"
#include "libklog/storage/partition/durability.h"
#include "libklog/storage/replica/replica_health.h"
#include "libklog/storage/replica/role.h"

namespace klog {
namespace {

constexpr int client_readers = 3;
constexpr int follower_readers = 2;
constexpr int disk_workers = 2;

bool waits_for_sync(Acks acks, const TopicSettings& settings) {
  return acks == Acks::durable || (acks == Acks::all && settings.flush_on_ack);
}

/// A producer that sends smaller batches is short of records and wants its answer. A larger batch pays for
/// its own sync, which had better overlap with the next one's transfer.
bool is_worth_lingering_for(std::span<const char> batch) {
  return std::ssize(batch) >= 4 * kib && std::ssize(batch) <= 64 * kib;
}

TransactionPermit permit_of(const VerificationGuard* guard, bool restarts_sequence) {
  if (guard == nullptr || guard->is_void()) return TransactionPermit::none;
  if (guard->is_open()) return TransactionPermit::continues;
  return restarts_sequence ? TransactionPermit::begins_at_zero : TransactionPermit::begins;
}

std::unique_ptr<CommitTracker> track_commits(const PartitionDirectory& directory, const TopicMetadata& topic,
                                             LeaderTerms terms) {
  const PartitionRecord& record = topic.partition(directory.id().partition);
  if (is_unwritten(directory, directory.state()))
    return std::make_unique<CommitTracker>(directory.id(), record, OffsetRange(), EpochHistory(),
                                           std::move(terms));
  const LogExtent extent = find_extent(directory);
  return std::make_unique<CommitTracker>(directory.id(), record,
                                         OffsetRange{extent.high_watermark, extent.end},
                                         read_epoch_history(directory, extent.end), std::move(terms));
}

}  // namespace

// The role.

Partition::Partition(PartitionContext& context, std::shared_ptr<const TopicMetadata> topic, int32_t number,
                     std::optional<LeaderTerms> terms)
    : context_(context),
      topic_id_(topic->topic.id),
      view_(std::make_shared<LogView>(
          context.directory.partition({topic->topic.name, number}).remembering_listing(), context.watch)),
      commits_(terms ? track_commits(directory(), *topic, std::move(*terms)) : nullptr),
      writer_(context, *this, directory(),
              commits_ ? std::optional(Fence{topic_id_, topic->partition(number).epoch}) : std::nullopt),
      client_reads_(context.queues.requests, client_readers),
      follower_reads_(context.queues.requests, follower_readers),
      disk_work_(context.queues.disk, disk_workers),
      topic_(std::move(topic)) {}

/// Syncs what an earlier leader may have left, so that it can be committed.
void Partition::begin() {
  if (commits_->uncommitted().empty()) return;
  writer_.write({.work = [](IdempotentWriter& writer) { writer.lock_for_write().owe_sync(); },
                 .done =
                     [this](const Outcome& outcome) {
                       if (outcome.error == KafkaError::none) writer_.sync(nullptr);
                     }});
}

std::shared_ptr<const TopicMetadata> Partition::topic() const {
  const std::lock_guard guard(mutex_);
  return topic_;
}

void Partition::see(std::shared_ptr<const TopicMetadata> topic) {
  {
    const std::lock_guard guard(mutex_);
    if (topic_ == topic) return;
    topic_ = topic;
  }
  if (!commits_) return;
  commits_->see(topic->partition(id().partition));
  publish_watermark();
}

InSyncReview Partition::propose(const std::function<bool(BrokerId)>& can_follow, bool reaches_store) {
  if (!commits_) return {};
  if (commits_->has_publishing_failed())
    context_.queues.disk.run([self = shared_from_this()] { self->publish_watermark(); });
  return commits_->propose(can_follow, reaches_store);
}

std::map<BrokerId, int64_t> Partition::lags() {
  return commits_ ? commits_->lags() : std::map<BrokerId, int64_t>();
}

void Partition::on_resignation(std::function<void()> action) {
  std::unique_lock guard(mutex_);
  if (!has_resigned_) return resignation_actions_.push_back(std::move(action));
  guard.unlock();
  action();
}

void Partition::resign() {
  std::unique_lock guard(mutex_);
  has_resigned_ = true;
  const auto actions = std::exchange(resignation_actions_, {});
  guard.unlock();
  if (commits_) commits_->resign();
  writer_.retire();
  view_->close();
  for (const auto& action : actions) action();
}

void Partition::check_leads() const {
  if (has_resigned_) refuse(KafkaError::not_leader_or_follower, "this broker no longer leads {}", id());
}

// Writing.

void Partition::append(AppendRequest request) {
  first_batches_.note_arrival(BatchEditor(request.batch).view().producer());
  queue_append(std::move(request), nullptr);
}

/// With `marker`, the batch is that marker.
void Partition::queue_append(AppendRequest request, std::shared_ptr<const MarkerRequest> marker) {
  check_leads();
  if (is_closed_) refuse(KafkaError::not_leader_or_follower, "the leader of {} is stopping", id());
  if (commits_) commits_->admit(/*needs_replicas=*/request.acks != Acks::leader);

  const auto batch = std::make_shared<QueuedBatch>(std::move(request.batch_owner));
  const auto appended = std::make_shared<Appended>();
  const bool has_producer = BatchEditor(request.batch).view().producer().id >= 0;
  const bool is_idempotent = is_sequenced(BatchEditor(request.batch).view());
  const Done answer = with_timeout(
      request.deadline, [batch, appended, is_idempotent, done = std::move(request.done)](Outcome outcome) {
        // To librdkafka, a batch that has timed out has used up its sequence numbers, and a gap is then
        // fatal.
        if (outcome.error == KafkaError::request_timed_out && batch->try_drop() && is_idempotent)
          outcome = {KafkaError::kafka_storage_error, "the batch has waited too long for a lock or the disk"};
        if (done) done(outcome, outcome.error == KafkaError::none ? *appended : Appended());
      });
  auto work = [this, batch, appended, bytes = request.batch, marker = std::move(marker),
               guard = std::move(request.guard),
               restarts_sequence = request.restarts_sequence](IdempotentWriter& writer) {
    const auto store = [&] {
      *appended = marker ? store_marker(writer, bytes, *marker)
                         : append_once(writer, bytes, guard.get(), restarts_sequence);
    };
    if (!batch->write_unless_dropped(std::cref(store)))
      refuse(KafkaError::kafka_storage_error, "the batch has been dropped");
  };
  auto done = [this, batch, appended, answer, acks = request.acks,
               written = std::move(request.written)](const Outcome& outcome) {
    if (outcome.error == KafkaError::none) {
      appended->log_start = view_->recent_start();
      if (written) written(*appended);
    }
    batch->release();
    outcome.error == KafkaError::none ? finish_append(acks, *appended, answer) : answer(outcome);
  };
  writer_.write({.work = std::move(work),
                 .done = std::move(done),
                 .is_wanted = [batch] { return !batch->is_dropped(); },
                 .appends = true,
                 .needs_producers = is_idempotent,
                 .awaits_sync = waits_for_sync(request.acks, topic()->settings),
                 .expects_more = request.expects_more && is_worth_lingering_for(request.batch),
                 .needs_transactions = has_producer});
}

/// Stores the batch, unless its producer has sent it before.
Appended Partition::append_once(IdempotentWriter& writer, std::span<char> bytes, VerificationGuard* guard,
                                bool restarts_sequence) {
  using enum ProducerTable::Verdict;
  const ProducerFields producer = BatchEditor(bytes).view().producer();
  const ProducerTable::Judgement judgement =
      first_batches_.would_overtake(producer, writer)
          ? ProducerTable::Judgement{out_of_order}
          : writer.append(bytes, wall_clock(), permit_of(guard, restarts_sequence));
  if (judgement.verdict == old_epoch) {
    refuse(KafkaError::invalid_producer_epoch, "producer {} has gone past epoch {}", producer.id,
           producer.epoch);
  }
  if (judgement.verdict == out_of_order) {
    refuse(KafkaError::out_of_order_sequence_number, "{} is not the next sequence number of producer {}",
           producer.base_sequence, producer.id);
  }
  const Batch batch = BatchEditor(bytes).view();
  if (judgement.verdict == outside_transaction) {
    // A tool may have ended the transaction, and then the next one must not find its guard open.
    if (guard != nullptr && guard->is_open() && !guard->is_void())
      guards_.make_void(producer.id, producer.epoch);
    refuse(KafkaError::invalid_txn_state, "the batch is not part of an open transaction of producer {}",
           producer.id);
  }
  first_batches_.note_stored(producer);
  if (judgement.verdict == fresh && writer.log().state().has_transactions)
    view_->transactions().note_appended(batch);
  if (judgement.verdict == fresh && batch.is_transactional()) {
    VerificationGuards::note_open(*guard);
    may_have_open_transactions_ = true;
  }
  return {judgement.base_offset, judgement.base_offset + (batch.next_offset() - batch.base_offset()),
          batch.has_log_append_time() ? batch.max_timestamp() : no_timestamp};
}

/// The batch is in the log. This takes it through the sync and the commit, as far as the producer waits.
/// Only the first call of `done` counts.
void Partition::finish_append(Acks acks, const Appended& appended, const Done& done) {
  const auto served = topic();
  const bool ends_flush_period =
      appended.base_offset.value / served->flush_period != appended.end.value / served->flush_period;
  const bool flushes = served->settings.flush_on_ack;
  const bool awaits_sync = ends_flush_period || waits_for_sync(acks, served->settings);
  // A cluster's consumers see nothing before the sync, so it begins whatever the producer waits for.
  const bool commit_needs_sync = commits_ && (flushes || awaits_sync);
  if (commit_needs_sync) {
    commits_->appended(appended.end);
  } else {
    note_synced(appended.end);
  }

  if (commit_needs_sync) writer_.sync(nullptr);
  if (!commits_ || acks == Acks::leader) return awaits_sync ? writer_.sync(done) : done({});

  // Both waits begin now, so that a resignation is heard of also while the sync is stuck.
  const Done join = [done,
                     left = std::make_shared<std::atomic<int>>(awaits_sync ? 2 : 1)](const Outcome& part) {
    if (part.error != KafkaError::none || --*left == 0) done(part);
  };
  commits_->when_committed(appended.end, join);
  if (!awaits_sync) return;
  writer_.sync([join](const Outcome& sync) {
    join(sync.error == KafkaError::none ? sync : Outcome{KafkaError::kafka_storage_error, sync.message});
  });
}

void Partition::note_written(const PartitionWriter& writer) { view_->note_written(writer); }

void Partition::note_synced(Offset end) {
  if (!commits_) return;
  commits_->synced(end);
  publish_watermark();
}

void Partition::publish_watermark() {
  const std::optional<Offset> watermark = commits_->begin_publishing();
  if (!watermark) return;
  auto work = [offset = *watermark](IdempotentWriter& writer) {
    writer.lock_for_write().set_high_watermark(offset);
  };
  auto done = [this, offset = *watermark](const Outcome& outcome) {
    commits_->end_publishing(offset, outcome);
    if (outcome.error != KafkaError::none) return;  // The next review of the in-sync set tries again.
    view_->wake_listeners();  // Followers learn the high watermark from the commit tracker.
    publish_watermark();
  };
  writer_.write({std::move(work), std::move(done)});
}

Partition::Done Partition::with_timeout(Deadline deadline, Done done) {
  return DelayedOperation::start(context_.queues.timers, id(), deadline, std::move(done));
}

/// Runs `work` on the disk queue, and again while it meets a lock. The partition lives for as long.
void Partition::retry_on_disk(Deadline deadline, std::function<void()> work, Done done) {
  retry_while_locked(
      context_.queues.disk, directory().fs(), context_.log, deadline,
      [self = shared_from_this(), work = std::move(work)] { work(); }, std::move(done), &disk_work_);
}

void Partition::when_committed(Offset end, Deadline deadline, Done done) {
  if (!commits_) return done(attempt(context_.log, [&] { check_leads(); }));
  commits_->when_committed(end, with_timeout(deadline, std::move(done)));
}

/// It takes the tools' way, which needs no open writer and also works where the server may only read.
void Partition::when_synced(Offset end, Deadline deadline, Done done) {
  if (end <= Offset(0)) return done({});
  const auto sync = [this, end] {
    if (make_durable_below(end, directory(), context_.claim, context_.log)) note_synced(end);
  };
  retry_on_disk(deadline, sync, with_timeout(deadline, std::move(done)));
}

OffsetRange Partition::uncommitted() {
  if (commits_) return commits_->uncommitted();
  const Offset end = extent().end;
  return {end, end};
}

// Failures.

Outcome Partition::note_failed_write(const Error& error) {
  // The partition is a copy, and a lone server knows of no other leader to send the client to.
  if (!commits_ && dynamic_cast<const Fenced*>(&error) != nullptr)
    return {KafkaError::policy_violation, error.what()};
  const Outcome handed_over = attempt(context_.log, [&] { note_failure(error); });
  return handed_over.error != KafkaError::none ? handed_over : outcome_of(error, context_.log);
}

void Partition::note_failed_sync(const Error& error) {
  if (commits_) commits_->report_failure(error.code());
}

void Partition::note_failure(const Error& error) {
  if (!commits_ || !commits_->report_failure(error.code())) return;
  if (!has_resigned_) context_.log(error.what());
  refuse(KafkaError::not_leader_or_follower, "{}", error.what());
}

/// Refuses while an earlier leader may have shown consumers more than this one would.
void Partition::check_has_caught_up() {
  if (commits_) commits_->check_has_caught_up();
}

void Partition::check_log_is_whole() {
  if (!commits_) return;
  const auto [watermark, end] = commits_->uncommitted();
  check_has_state();
  // A suspect tail that has left the high watermark alone does not make the answer wrong.
  const ReplicaHistory history{
      .is_in_service = true,
      .has_reported_suspect_tail = directory().committed_below(directory().state()) >= watermark,
      .known_end = end};
  if (!check_replica(directory(), topic_id_, history).is_intact()) refuse_for_loss("records");
  check_leads();  // A follower may have cut the log meanwhile, or filled it with another leader's records.
}

/// Without the state, a reader passes over missing segments and the high watermark. So this comes after each
/// read, before anybody gets the records.
void Partition::check_has_state() {
  if (commits_ && directory().state().topic_id != topic_id_) refuse_for_loss("its state");
}

void Partition::refuse_for_loss(std::string_view what) {
  note_failure(Error(ErrorCode::not_found, fmt::format("{} has lost {}", directory().directory(), what)));
  refuse(KafkaError::not_leader_or_follower, "{} has lost {} on its leader", id(), what);
}

}  // namespace klog
