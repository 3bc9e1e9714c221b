#include "libklog/client/local/local_cursor.h"

#include "libklog/storage/partition/tiered_segments.h"

namespace klog {

LocalCursor::LocalCursor(PartitionDirectory partition, const ConsumerOptions& options, bool may_vanish)
    : partition_(std::move(partition)),
      events_(options.events),
      isolation_(options.isolation),
      reader_(std::make_unique<VisibleReader>(partition_, isolation_, events_)),
      may_vanish_(may_vanish) {}

void LocalCursor::survive_moves(std::string topic_id, std::function<void()> displaced) {
  topic_id_ = std::move(topic_id);
  displaced_ = std::move(displaced);
}

void LocalCursor::reopen() {
  const Offset offset = position();
  reader_ = std::make_unique<VisibleReader>(partition(), isolation_, events_);
  reader_->resume(offset);
  displacement_.reset();
}

void LocalCursor::give_up() { vanish(*std::exchange(displacement_, std::nullopt)); }

void LocalCursor::vanish(const Error& error) {
  if (!may_vanish_) throw Error(error);
  vanished_ = true;
  events_.notice(error.what());
}

template <typename Read>
void LocalCursor::unless_vanished(Read read) {
  try {
    if (!vanished_ && !displacement_) read();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found || (!displaced_ && !may_vanish_)) throw;
    if (!displaced_) return vanish(error);
    displacement_ = error;
    displaced_();
  }
}

void LocalCursor::resume(Offset offset) {
  reader_->resume(offset);
  reached_ = offset;
}

LogEnd LocalCursor::find_end() {
  LogEnd end;
  unless_vanished([&] { end = reader_->find_end(); });
  reached_ = std::max(reached_, end.offset);
  return end_ = end;
}

void LocalCursor::tell_of_open_transaction() {
  if (end_.is_held_back) events_.notice(describe_open_transaction(id(), end_.offset));
}

Offset LocalCursor::find_time(Timestamp time) {
  PartitionReader finder(partition());
  best_effort("the search stops at the error, and the read that follows meets it",
              [&] { finder.seek_time(time); });
  // Records in tiered storage may be of that time too, unless older ones are here.
  const OffsetRange tiered = partition().belongs_to_kafka()
                                 ? find_tiered_offsets(partition(), find_log_start(partition()))
                                 : OffsetRange();
  return !tiered.empty() && finder.position() <= tiered.end ? tiered.start : finder.position();
}

std::optional<FetchedBatch> LocalCursor::next() {
  std::optional<FetchedBatch> fetched;
  unless_vanished([&] { fetched = reader_->next(); });
  if (fetched) reached_ = std::max(reached_, fetched->batch.next_offset());
  if (!fetched && held_back_ && reader_->awaits_local_writer()) held_back_();
  if (!keeps_file_open_) reader_->close_file();
  return fetched;
}

void LocalCursor::reject(const Batch& batch, const Error& cause) {
  const Damage damage = reader_->as_damage(batch, cause.what());
  if (!events_.skipped) damage.raise();
  events_.skipped(damage);
}

}  // namespace klog
