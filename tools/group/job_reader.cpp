#include "tools/group/job_reader.h"

#include <algorithm>

#include "libklog/base/scope_exit.h"
#include "tools/shared/cli/messages.h"

namespace klog {
namespace {

/// The clock may be set meanwhile, so a longer wait for a record's age is cut into pieces.
constexpr Duration longest_pause = std::chrono::minutes(1);
/// After a refused claim, the next poll normally takes the partition away.
constexpr Duration pause_after_refusal{100};
/// Clocks differ by less than this.
constexpr Duration suspicious_lead = std::chrono::minutes(1);

}  // namespace

JobReader::JobReader(GroupConsumer& member, OutputCommitter& committer, Backlog& backlog,
                     const Options& options)
    : member_(member),
      committer_(committer),
      backlog_(backlog),
      options_(options),
      selection_{.follow = options.follows},
      delivery_(selection_, *this, no_deadline) {}

void JobReader::apply(const Consumer::Changes& changes) {
  for (const Cursor* cursor : changes.removed) {
    unpause(places_.at(cursor->id()));
    places_.erase(cursor->id());
  }
  for (Cursor* cursor : changes.added) {
    ready_.push_back(&delivery_.add(*cursor));
    places_.insert_or_assign(cursor->id(), Place{ready_.back()});
  }
  delivery_.apply(changes, ready_);
  std::erase_if(ready_, [&](const RecordStream* stream) {
    Place& place = places_.at(stream->id());
    return place.paused_until != no_deadline || !start(place);
  });
}

/// Puts a new stream at the group's offset. Returns false if it cannot be read yet.
bool JobReader::start(Place& place) {
  if (place.is_started) return true;
  RecordStream& stream = *place.stream;
  LogEnd end;
  place.is_started = delivery_.unless_postponed(stream, [&] {
    member_.seek_to_committed(stream.cursor());
    if (!options_.follows || committer_.uses_transactions()) end = stream.cursor().find_end();
  });
  if (!place.is_started) return false;
  if (!options_.follows && !end.damaged) stream.extend_to(end.offset);
  place.began_at = stream.position();
  // Only where records are unread can a killed owner have left a transaction open. That one holds the
  // output's readers back, so it is ended at once. The other partitions are claimed when they get a record.
  place.has_unread = place.began_at < end.offset;
  if (place.has_unread) return claim(place);
  backlog_.note_position(stream.id(), stream.position());
  return true;
}

bool JobReader::claim(Place& place) {
  RecordStream& stream = *place.stream;
  const std::optional<Offset> position = committer_.claim(member_, stream.id(), place.began_at);
  if (!position) {
    pause(place, pause_after_refusal);
    return false;
  }
  if (*position > stream.position()) {
    stream.rest();
    stream.cursor().resume(*position);
  }
  place.is_claimed = true;
  backlog_.note_position(stream.id(), stream.position());
  return true;
}

void JobReader::rewind(const TopicPartition& id) {
  Place& place = places_.at(id);
  place.stream->rest();
  place.stream->cursor().resume(place.began_at);
  place.has_unread = true;
  place.is_claimed = false;
  make_ready(place);
}

int64_t JobReader::read(int64_t max_records) {
  while (has_passed(next_due())) make_ready(places_.at(paused_.begin()->second));
  for (size_t full = 0; full < ready_.size() && backlog_.has_room();) {
    RecordStream& stream = *ready_.front();
    if (!backlog_.has_room(stream.id())) {
      std::ranges::rotate(ready_, ready_.begin() + 1);
      ++full;
      continue;
    }
    if (options_.turn && turn_end_ == no_deadline) turn_end_ = deadline_after(*options_.turn);
    job_ = std::make_shared<QueuedJob>(QueuedJob{stream.id()});
    const bool has_more = fill_job(places_.at(stream.id()), std::min(max_records, options_.batch));
    if (!has_more) {
      delivery_.put_aside(stream, /*has_more=*/false);
      ready_.erase(ready_.begin());
      turn_end_ = no_deadline;
    } else if (has_passed(turn_end_) && ready_.size() > 1) {
      delivery_.put_aside(stream, /*has_more=*/true);
      std::ranges::rotate(ready_, ready_.begin() + 1);
      turn_end_ = no_deadline;
    }
    if (const int64_t size = std::ssize(std::exchange(job_, nullptr)->records); size > 0) return size;
  }
  return 0;
}

/// Returns whether the partition may have more records at once.
bool JobReader::fill_job(Place& place, int64_t max_records) {
  RecordStream& stream = *place.stream;
  std::span<const Record> run;
  const auto peek = [&] {
    run = {};
    delivery_.unless_postponed(stream, [&] { run = stream.peek_run(); });
  };
  if (!place.is_claimed) {
    if (!place.has_unread) peek();
    place.has_unread = place.has_unread || !run.empty() || stream.position() != place.began_at;
    if (!place.has_unread || !claim(place)) return false;
  }
  const ScopeExit add_job([&] {
    if (!job_->records.empty()) backlog_.add(job_);
    backlog_.note_position(stream.id(), stream.position());
  });
  for (int64_t left = max_records; left > 0;) {
    peek();
    const int64_t due = count_due(place, run.first(std::min(std::ssize(run), left)));
    if (due == 0) return false;
    delivery_.deliver(stream, due);
    left -= due;
  }
  return true;
}

/// Counts the first records that are old enough. If there are none, it pauses the partition until there is
/// one.
int64_t JobReader::count_due(Place& place, std::span<const Record> records) {
  if (options_.delay == Duration(0) || records.empty()) return std::ssize(records);
  const Timestamp now = wall_clock();
  const auto young = std::ranges::find_if(records, [&](const Record& record) {
    return record.timestamp >= Timestamp() && now - record.timestamp < options_.delay;
  });
  if (young != records.begin()) return young - records.begin();
  const Duration age = now - young->timestamp;
  if (age < -suspicious_lead && !std::exchange(has_warned_of_future_, true)) {
    warn(fmt::format("{} is dated {}, so --delay holds its partition back until then",
                     name_of(place.stream->id(), records.first(1)), format_timestamp(young->timestamp)));
  }
  pause(place, age < options_.delay - longest_pause ? longest_pause : options_.delay - age);
  return 0;
}

void JobReader::pause(Place& place, Duration length) {
  unpause(place);
  place.paused_until = deadline_after(length);
  paused_.emplace(place.paused_until, place.stream->id());
}

void JobReader::unpause(Place& place) {
  paused_.erase({std::exchange(place.paused_until, no_deadline), place.stream->id()});
}

void JobReader::make_ready(Place& place) {
  unpause(place);
  if (std::ranges::count(ready_, place.stream) == 0) ready_.push_back(place.stream);
}

bool JobReader::has_read_its_share() const {
  return !options_.follows && ready_.empty() && paused_.empty() && !delivery_.has_postponed();
}

void JobReader::take(const TopicPartition& /*id*/, std::span<const Record> records) {
  size_t size = 0;
  for (const Record& record : records)
    size += record.key.value_or("").size() + record.value.value_or("").size() + record.headers.encoded.size();
  ByteBuffer& buffer = job_->bytes.emplace_back();
  buffer.room(size);  // The buffer must never grow, as the records point into it.
  const auto keep = [&](Bytes& bytes) {
    buffer.append(bytes);
    bytes = buffer.view().substr(buffer.size() - bytes.size());
  };
  for (Record record : records) {
    if (record.key) keep(*record.key);
    if (record.value) keep(*record.value);
    keep(record.headers.encoded);
    job_->records.push_back(record);
  }
}

void JobReader::take(const Batch& /*batch*/) {
  fail(ErrorCode::unsupported, "a worker takes records, not batches");
}

}  // namespace klog
