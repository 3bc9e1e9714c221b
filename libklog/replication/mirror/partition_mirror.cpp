#include "libklog/replication/mirror/partition_mirror.h"

#include "libklog/storage/partition/durability.h"

namespace klog {
namespace {

/// The end of a turn drops what has been fetched and not read, so a turn spans many fetches.
constexpr int64_t bytes_per_mirror_turn = 16 * mib;
constexpr size_t page_tombstones_at_once = 1000;
/// How long a single run waits for a transaction that holds records back.
constexpr Duration patience_for_open_transaction{5000};

}  // namespace

PartitionMirror::PartitionMirror(MirrorContext& context, MirrorWriter& writer, const MirrorRoute& route,
                                 Cursor& cursor, const PartitionPlan& plan, OffsetRange log)
    : context_(context),
      writer_(writer),
      route_(route),
      cursor_(cursor),
      number_(plan.partition),
      key_(route.position_key(plan.partition)),
      position_(context.destination.find_position(key_).value_or(MirrorPosition())),
      first_stored_page_(position_.first_page),
      source_end_(plan.pending.end) {
  if (position_.destination_id != route.destination.id) {
    position_ = MirrorPosition{.destination_id = route.destination.id,
                               .next = plan.first,
                               .destination_start = log.end,
                               .destination_end = log.end,
                               .first_page = position_.next_page,
                               .next_page = position_.next_page};
  }
  position_.owner = writer.owner;
  if (plan.skip_to > position_.next) position_.next = position_.skipped_below = *plan.skip_to;
  if (context.options.once) goal_ = plan.end;
  forget_below(log.start);
  cursor_.resume(position_.next);
}

void PartitionMirror::wake() {
  if (state_ == State::drained) state_ = State::has_more;
}

int64_t PartitionMirror::copy(BatchForwarder& forwarder, const Allowance& allowance) {
  if (cursor_.position() != position_.next) cursor_.resume(position_.next);
  const int64_t bytes_before = uncommitted_bytes_;
  const int64_t runs_before = held_runs();
  while (state_ == State::has_more && await_throttle(allowance.commit_due)) {
    read_next(forwarder);
    forwarder.write(number_, unacknowledged_);
    if (uncommitted_bytes_ - bytes_before >= allowance.bytes || held_runs() - runs_before >= allowance.runs ||
        has_passed(allowance.commit_due))
      break;
  }
  forwarder.flush(number_);
  bytes_in_turn_ += uncommitted_bytes_ - bytes_before;
  return uncommitted_bytes_ - bytes_before;
}

bool PartitionMirror::has_had_its_turn() const {
  return state_ != State::has_more || bytes_in_turn_ >= bytes_per_mirror_turn;
}

void PartitionMirror::end_turn() {
  bytes_in_turn_ = 0;
  inbound_.reset();
  if (state_ == State::has_more && !goal_) {
    Patience none;
    cursor_.try_for(none, [&] { source_end_ = cursor_.find_end().offset; });
  }
  cursor_.rest();
}

/// Returns false if the pause would keep the transaction open for too long.
bool PartitionMirror::await_throttle(Deadline commit_due) const {
  if (!writer_.throttle) return true;
  const Deadline paid_at = writer_.throttle->paid_at();
  if (has_passed(paid_at)) return true;
  return paid_at < commit_due &&
         wait_readable(-1, {paid_at, context_.options.interrupt}) != WaitResult::interrupted;
}

/// A partition without a leader holds up no other. A problem that another try would not solve ends only this
/// partition, and what has been read before it is stored.
void PartitionMirror::read_next(BatchForwarder& forwarder) {
  state_ = State::drained;
  const std::optional<Error> error = MirrorContext::failure_of([&] {
    Patience none;
    cursor_.try_for(none, [&] { state_ = take_batch(forwarder); });
  });
  if (!error) return;
  if (error->code() == ErrorCode::io || error->code() == ErrorCode::not_found) throw Error(*error);
  context_.report(*error);
  state_ = State::ended;
}

PartitionMirror::State PartitionMirror::take_batch(BatchForwarder& forwarder) {
  if (goal_ && position_.next >= *goal_) return State::ended;
  const std::optional<FetchedBatch> fetched = cursor_.next();
  const Offset from = fetched ? fetched->from : cursor_.position();
  // The cursor has gone back, since a new leader lacks records.
  if (from < position_.next) throw diverged_source(cursor_.id(), from);
  position_.next = from;
  if (!fetched) return judge_end();

  const Batch& batch = fetched->batch;
  if (goal_ && batch.base_offset() >= *goal_) return State::ended;
  gives_up_at_.reset();
  has_seen_goal_ = false;
  Offset end = batch.next_offset();
  if (!batch.is_control() && !has_come_from_destination(batch)) {
    if (const auto error = error_from([&] { end = forwarder.choose(*fetched); }))
      throw error->within(fmt::format("{}, the batch at offset {}", cursor_.id(), batch.base_offset()));
  }
  if (end == from) return State::ended;  // --until has taken nothing of the batch.
  position_.next = end;
  position_.last_batch = batch.base_offset();
  position_.last_batch_crc = batch.crc();
  uncommitted_bytes_ += batch.size();
  // Without a time of asking, a pause that was too long counts for the small batches after it.
  if (writer_.throttle) writer_.throttle->spend(batch.size(), Deadline());
  return end < batch.next_offset() ? State::ended : State::has_more;
}

/// For a cursor that has nothing more for now.
PartitionMirror::State PartitionMirror::judge_end() {
  if (!goal_) return State::drained;
  if (position_.next >= *goal_ || *goal_ == Offset::max()) return State::ended;
  const bool has_goal = cursor_.find_end().offset >= *goal_;
  // On a path, a cursor stays before a gap that compaction has left at the end.
  if (std::exchange(has_seen_goal_, has_goal) && has_goal && !context_.source.place().cluster) {
    position_.next = *goal_;
    return State::ended;
  }
  if (!gives_up_at_) gives_up_at_ = deadline_after(patience_for_open_transaction);
  if (!has_passed(*gives_up_at_)) return State::drained;
  fail(ErrorCode::condition_failed,
       "{}: stopped at offset {}, before the end at {}; klog-topic transactions shows what is open",
       cursor_.id(), position_.next, *goal_);
}

/// A mirror writes only in transactions, and a batch is either all its own or not at all. A map does not tell
/// which of its records have come from further away, so a ring cannot be filtered, and is an error.
bool PartitionMirror::has_come_from_destination(const Batch& batch) {
  if (!batch.is_transactional() || context_.options.is_one_way) return false;
  if (batch.next_offset() > inbound_known_below_) {
    const Offset end = std::max(cursor_.find_end().offset, batch.next_offset());
    context_.look_for_opposite_mirrors();
    inbound_known_below_ = end;
    inbound_.reset();
  }
  if (!inbound_) inbound_ = context_.inbound_mirrors(route_, number_);
  for (InboundMirror& mirror : *inbound_) {
    if (!mirror.map.has_destination(batch.base_offset())) continue;
    if (mirror.source_id == route_.destination.id) return true;
    if (mirror.closes_ring(route_)) throw ring_of_mirrors(cursor_.id(), batch.base_offset());
    const std::set<std::string>& further = mirror.map.position().upstream;
    position_.upstream.insert(further.begin(), further.end());
    position_.upstream.insert(mirror.source_id);
  }
  return false;
}

void PartitionMirror::acknowledge(OffsetRange offsets) {
  if (offsets.start < position_.destination_end) {
    fail(ErrorCode::io, "{}-{} has stored records at offset {}, although it had reached {}",
         route_.destination.topic, number_, offsets.start, position_.destination_end);
  }
  while (!offsets.empty()) {
    OffsetRange& sent = unacknowledged_.at(0);
    const int64_t count = std::min(sent.size(), offsets.size());
    add_run(position_, {sent.start, offsets.start, count});
    offsets.start += count;
    sent.start += count;
    if (sent.empty()) unacknowledged_.pop_front();
  }
}

void PartitionMirror::forget_below(Offset start) {
  destination_log_start_ = start;
  const int64_t first = offset_map().first_page_for(start);
  if (std::exchange(position_.first_page, first) != first) stored_next_.reset();
}

void PartitionMirror::add_changes(std::vector<PositionChange>& changes) {
  if (stored_next_ == position_.next) return;
  if (!unacknowledged_.empty())
    fail(ErrorCode::io, "{}-{} has not told where it has stored records", route_.destination.topic, number_);
  // Otherwise a power cut could give the source's offsets below the position to other records.
  if (!context_.source.place().cluster && uncommitted_bytes_ > 0) {
    const LogDirectory directory(context_.fs, context_.source.place().path);
    sync_as_reader(position_.next, directory.partition(cursor_.id()));
  }
  seal_pages(position_, [&](int64_t number, const MirrorPage& page) {
    return writer_.positions->write_alone({mirror_page_key(key_, number), page.encode()});
  });
  delete_forgotten_pages();
  changes.push_back({key_, position_.encode()});
}

void PartitionMirror::delete_forgotten_pages() {
  std::vector<PositionChange> tombstones;
  while (first_stored_page_ < position_.first_page) {
    tombstones.push_back({mirror_page_key(key_, first_stored_page_++), std::nullopt});
    if (tombstones.size() == page_tombstones_at_once || first_stored_page_ == position_.first_page)
      writer_.positions->write(std::exchange(tombstones, {}));
  }
}

void PartitionMirror::note_commit() {
  stored_next_ = position_.next;
  source_end_ = std::max(source_end_, position_.next);
  writer_.meter.note({cursor_.id(), position_.next, source_end_, std::exchange(uncommitted_bytes_, 0)});
}

// With a mirror in the other direction, the two sides hold the same records in different orders. The group
// then goes to the first record at the destination that it has not read, wherever that came from.
Offset PartitionMirror::translate(Offset committed) {
  const std::optional<MirrorRun> run = offset_map().from_source(committed);
  Offset translated = run ? run->destination : position_.destination_end;
  std::optional<Offset> not_brought_from;
  for (OffsetMap& opposite : context_.opposite_maps(route_, number_)) {
    if (const std::optional<MirrorRun> brought = opposite.from_destination(committed))
      translated = std::min(translated, brought->source);
    not_brought_from = std::max(not_brought_from.value_or(Offset(0)), opposite.position().next);
  }
  if (not_brought_from && *not_brought_from < translated)
    translated = std::min(translated, find_own_record(*not_brought_from));
  return std::max(translated, destination_log_start_);
}

/// Returns an offset from `from` on, before which the destination has only records that this mirror wrote.
Offset PartitionMirror::find_own_record(Offset from) {
  if (from > own_record_) has_found_own_record_ = false;
  own_record_ = std::max(own_record_, from);
  if (has_found_own_record_ || own_record_ >= position_.destination_end) return own_record_;
  Target target = context_.destination.topic(route_.destination.topic);
  target.select_partition(number_);
  const std::unique_ptr<Consumer> consumer = make_consumer(context_.fs, {target}, {});
  Cursor& cursor = *consumer->poll({.interrupt = context_.options.interrupt}).added.at(0);
  cursor.seek(own_record_);
  OffsetMap map = offset_map();
  while (!has_found_own_record_ && own_record_ < position_.destination_end) {
    const std::optional<FetchedBatch> fetched = cursor.next();
    if (!fetched) break;
    const Batch& batch = fetched->batch;
    has_found_own_record_ = !batch.is_control() && !map.has_destination(batch.base_offset());
    if (!has_found_own_record_) own_record_ = batch.next_offset();
  }
  return own_record_;
}

}  // namespace klog
