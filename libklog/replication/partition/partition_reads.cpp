// The part of Partition that serves the fetches of consumers, followers and copies.

#include "libklog/replication/partition/consumer_read.h"
#include "libklog/replication/partition/partition.h"
#include "libklog/storage/partition/log_bounds.h"

namespace klog {
namespace {

constexpr int64_t first_look_bytes = 64 * kib;

bool is_within(const LogExtent& extent, Offset offset) {
  return offset >= extent.start && offset <= extent.end;
}

/// Most partitions of most fetches have nothing new, and then cost no I/O.
bool is_up_to_date(const ReplicaReadRequest& request, const LogExtent& extent, OffsetRange uncommitted) {
  return request.position.end == uncommitted.end && request.known_log_start >= extent.start &&
         !extent.is_damaged && request.known_high_watermark >= uncommitted.start;
}

/// The short way to the batches of a copy that is far behind. A run ends at a gap and with its segment, so
/// nothing is returned where a search would fill the answer much better.
std::optional<ReplicaNews> read_long_run(LogView& view, LogExtent extent, OffsetRange offsets,
                                         int64_t max_bytes, const EpochHistory* epochs) {
  extent.end = offsets.end;
  auto news = read_on_for_replica(view.directory(), view.bookmarks(), extent, offsets.start, max_bytes,
                                  {offsets.end, epochs});
  if (news && news->through < offsets.end && news->size() < max_bytes / 2) news.reset();
  return news;
}

}  // namespace

/// Returns false if the read is put off. The replica manager hears of a failure of the files.
bool Partition::read_in_gate(IoGate& gate, const std::shared_ptr<PartitionListener>& listener,
                             const std::function<void()>& read) {
  try {
    return gate.try_run(read, listener);
  } catch (const ApiError&) {
    throw;
  } catch (const Error& error) {
    note_failure(error);
    if (error.code() == ErrorCode::damaged) view_->refuse_during_move();
    throw;
  }
}

// Consumers.

ReadResult Partition::read(const ReadRequest& request, const std::shared_ptr<PartitionListener>& listener) {
  view_->listen(listener);
  check_leads();
  ReadResult result;
  if (read_in_gate(client_reads_, listener, [&] { read_files(request, result); })) return result;
  const std::optional<LogExtent> last = view_->last_extent();
  return {.extent = last && is_within(*last, request.offset) ? last : std::nullopt, .is_put_off = true};
}

void Partition::check_ahead(const ReadRequest& request) {
  const std::optional<LogExtent> extent = view_->last_extent();
  if (!extent) return;
  const Bookmarks::ReadRequest plain{
      .offsets = {request.offset, request.only_committed ? extent->stable : extent->high_watermark},
      .max_bytes = request.max_bytes,
      .takes_file = true,
      .epochs = commits_ ? &commits_->history() : nullptr,
      .takes_transactions_below = transactions_shown_below(*view_, request)};
  best_effort("the read itself meets the same error", [&] {
    client_reads_.try_run([&] { view_->bookmarks().check_ahead(directory(), plain); }, nullptr);
  });
}

/// A consumer that hears offset_out_of_range skips records or reads them again, so this makes sure first.
LogExtent Partition::extent_around(Offset offset) {
  if (const LogExtent known = view_->extent(); is_within(known, offset)) return known;
  const LogExtent extent = verified_extent();
  if (is_within(extent, offset)) return extent;
  if (offset > extent.end) check_end_is_known(extent);
  refuse(KafkaError::offset_out_of_range, "no offset {}", offset);
}

void Partition::read_files(const ReadRequest& request, ReadResult& result) {
  const Offset committed = commits_ ? commits_->uncommitted().start : Offset(0);
  const LogExtent extent = extent_around(request.offset);
  if (extent.high_watermark < committed) check_log_is_whole();
  result.extent = extent;
  const Offset end = request.only_committed ? extent.stable : extent.high_watermark;
  if ((request.offset >= end && !extent.is_damaged) || (request.max_bytes <= 0 && !request.needs_one)) return;

  ConsumerRead read = read_for_consumer(*view_, request, end, commits_ ? &commits_->history() : nullptr);
  // A reader passes in silence over what has been deleted or lost since the bounds were found.
  if (read.skips_offsets && request.offset < find_log_start(directory())) {
    view_->note_change();
    extent_around(request.offset);
  }
  read.fills_gap ? check_log_is_whole() : check_has_state();
  result.is_full = read.batches.end < end;
  result.batches = std::move(read.batches);
}

// Followers and copies.

ReplicaReadResult Partition::read_for_replica(const ReplicaReadRequest& request,
                                              const std::shared_ptr<PartitionListener>& listener) {
  ReplicaReadResult result;
  view_->listen(listener);
  check_leads();
  if (request.follower < 0) {
    check_has_caught_up();
    if (!read_in_gate(client_reads_, listener, [&] { serve_copy(request, result); }))
      result.is_put_off = true;
    return result;
  }
  if (!commits_ || request.leader_epoch != epoch())
    refuse(KafkaError::not_leader_or_follower, "a replica must know its leader's epoch");
  const Offset confirmed = topic()->settings.flush_on_ack ? request.synced : request.position.end;
  const bool agrees = commits_->fetched(request.follower, request.position, confirmed, request.session);
  publish_watermark();
  result.is_put_off =
      !read_in_gate(follower_reads_, listener, [&] { serve_follower(request, agrees, result); });
  return result;
}

void Partition::stop_waiting(BrokerId follower, const FollowerSession& session) {
  if (commits_) commits_->stop_waiting(follower, session);
}

void Partition::check_sessions() {
  if (commits_) commits_->check_sessions();
}

void Partition::serve_follower(const ReplicaReadRequest& request, bool agrees, ReplicaReadResult& result) {
  const auto [high_watermark, end] = commits_->uncommitted();
  const Offset from = request.position.end;
  result.high_watermark = high_watermark;
  if (agrees && from >= end && request.known_high_watermark < high_watermark) {
    result.news = ReplicaNews{{.log_start = request.known_log_start, .end = from, .through = from}};
    return;
  }
  if (agrees) {
    const LogExtent extent = view_->extent();  // Only the files tell of retention.
    if (from >= end && is_up_to_date(request, extent, {high_watermark, extent.end})) return;
    const FileOffer offer{request.takes_file ? high_watermark : Offset(0), &commits_->history()};
    result.news =
        read_on_for_replica(directory(), view_->bookmarks(), extent, from, request.max_bytes, offer);
  }
  if (!result.news) result.news = search_for_replica(request, Offset::max());
  prepare_for_replica(request, *result.news);
  if (agrees && result.news->diverging)
    fail(ErrorCode::damaged, "{} is not as it was when this broker began to lead it",
         directory().directory());
}

/// A copy gets only records that are synced, or a power cut here could leave the copy ahead of its source.
void Partition::serve_copy(const ReplicaReadRequest& request, ReplicaReadResult& result) {
  const LogExtent extent = view_->extent();
  const Offset committed = extent.high_watermark;
  if (is_up_to_date(request, extent, {committed, committed})) return;
  result.high_watermark = synced_for_copy(committed);
  result.is_put_off = result.high_watermark < committed;
  // Only a search compares the two logs, so one comes first, for a few batches.
  ReplicaReadRequest first_look = request;
  if (request.takes_file && extent.tail) first_look.max_bytes = std::min(request.max_bytes, first_look_bytes);
  ReplicaNews& news = result.news.emplace(search_for_replica(first_look, result.high_watermark));
  if (first_look.max_bytes < request.max_bytes && news.size() > 0 && news.through < news.end) {
    auto run = read_long_run(*view_, extent, {request.position.end, news.end}, request.max_bytes,
                             commits_ ? &commits_->history() : nullptr);
    news = run ? std::move(*run) : search_for_replica(request, result.high_watermark);
  }
  prepare_for_replica(request, news);
  if (result.is_put_off) news.end = std::max(news.end, committed);  // A copy that runs once goes on to there.
}

/// How much of the log below `wanted` is on the disk. If that is not all, a sync begins, and listeners are
/// woken when it ends.
Offset Partition::synced_for_copy(Offset wanted) {
  const PartitionState state = directory().state();
  Offset synced = directory().tail_checkpoint(state).value_or(TailCheckpoint()).synced.next_offset;
  std::unique_lock guard(mutex_);
  if (copy_sync_.generation == state.generation) synced = std::max(synced, copy_sync_.end);
  if (synced >= wanted) return wanted;
  if (const Outcome failure = std::exchange(copy_sync_.failure, {}); failure.error != KafkaError::none)
    failure.raise();
  if (std::exchange(copy_sync_.is_under_way, true)) return synced;
  guard.unlock();
  when_synced(wanted, deadline_after(std::chrono::minutes(1)),
              [self = shared_from_this(), generation = state.generation, wanted](const Outcome& outcome) {
                {
                  const std::lock_guard ending(self->mutex_);
                  self->copy_sync_ = outcome.error == KafkaError::none
                                         ? CopySync{.generation = generation, .end = wanted}
                                         : CopySync{.failure = outcome};
                }
                self->view_->wake_listeners();
              });
  return synced;
}

ReplicaNews Partition::search_for_replica(const ReplicaReadRequest& request, Offset below) {
  ReplicaNews news = klog::read_for_replica(directory(), request.position, below, request.max_bytes);
  check_has_state();
  return news;
}

void Partition::prepare_for_replica(const ReplicaReadRequest& request, ReplicaNews& news) {
  if (commits_) commits_->history().restore_epochs(news.batches.span());
  // Whoever is told one of these deletes or skips records, so a failing disk must not be the cause.
  const bool skips = news.size() == 0 && news.through > request.position.end;
  if (news.diverging || news.last_batch_differs || skips || news.log_start > request.known_log_start)
    check_log_is_whole();
  check_leads();  // During the read, the log may have been cut, and filled with another leader's records.
}

}  // namespace klog
