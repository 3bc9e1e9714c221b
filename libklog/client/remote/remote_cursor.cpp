#include "libklog/client/remote/remote_cursor.h"

#include "libklog/client/remote/remote_topics.h"

namespace klog {

template <typename Read>
void RemoteCursor::unless_vanished(Read read) {
  try {
    if (!has_vanished_) read();
  } catch (const Error& error) {
    if (!may_vanish_ || error.code() != ErrorCode::not_found) throw;
    has_vanished_ = true;
    options_.events.notice(error.what());
  }
}

LogEnd RemoteCursor::find_end() {
  unless_vanished([&] { end_ = find_remote_end(cluster_, id_, options_.isolation); });
  return {end_.value_or(Offset(0))};
}

Offset RemoteCursor::find_time(Timestamp time) {
  return find_remote_time(cluster_, id_, time, options_.isolation);
}

void RemoteCursor::seek(Offset offset) {
  position_ = offset;
  counts_losses_ = false;
  load_.used = load_.bytes.size();
}

void RemoteCursor::resume(Offset offset) {
  seek(offset);
  counts_losses_ = true;
}

void RemoteCursor::rest() {
  load_ = {};
  news_ = {};
}

std::optional<FetchedBatch> RemoteCursor::next() {
  while (!has_vanished_) {
    while (const auto batch = take_batch()) {
      const bool is_hidden = is_aborted(*batch);
      if (batch->next_offset() <= position_) continue;
      const Offset from = std::exchange(position_, batch->next_offset());
      counts_losses_ = true;
      if (!is_hidden) return FetchedBatch{*batch, from};
    }
    if (news_.asked == position_) {
      load_ = std::exchange(news_, {});
    } else if (position_ < known_end()) {
      unless_vanished([&] { fetch(); });
    } else {
      counts_losses_ = true;
      break;
    }
  }
  return std::nullopt;
}

RemoteCursor::Load RemoteCursor::unpack(Offset asked, const FetchResponse::Partition& answer) {
  Load load{asked, ByteBuffer(answer.records.bytes)};
  end_ = answer.high_watermark;
  if (options_.isolation == Isolation::uncommitted) return load;
  if (answer.last_stable >= Offset(0)) end_ = answer.last_stable;
  if (answer.aborted) load.aborted = *answer.aborted;
  std::ranges::sort(load.aborted, std::greater(), &FetchResponse::Aborted::first_offset);
  return load;
}

bool RemoteCursor::take_news(Offset asked, const FetchResponse::Partition& answer) {
  if (answer.error == KafkaError::offset_out_of_range) {
    find_end();
    return true;
  }
  check_answer(answer.error, fmt::format("{}", id_));
  Load load = unpack(asked, answer);
  if (asked == position_ && !load.bytes.empty()) news_ = std::move(load);
  return end_ > asked || news_.asked == position_;
}

void RemoteCursor::fetch() {
  const Offset end = known_end();
  const bool is_in_range = cluster_.retrying([&] {
    FetchRequest request{.only_committed = options_.isolation == Isolation::committed};
    add_partition(
        request.topics, id_.topic,
        {.partition = id_.partition, .offset = position_, .max_bytes = cluster_.options().fetch_bytes});
    auto response = cluster_.call(cluster_.leader_of(id_), std::move(request));
    check_answer(response.error, fmt::format("{}", id_));
    const auto& answer = sole(sole(response.topics).partitions);
    if (answer.error == KafkaError::offset_out_of_range) return false;
    check_answer(answer.error, fmt::format("{}, from offset {} on", id_, position_));
    load_ = unpack(position_, answer);
    return true;
  });
  if (!is_in_range) return move_into_range();
  if (!load_.bytes.empty() && check_batch_prefix(load_.bytes.view()) == BatchCheck::good &&
      claimed_batch_size(load_.bytes.view()) > load_.bytes.size()) {
    fail(ErrorCode::io, "{}: the server sent no whole batch from offset {} on", id_, position_);
  }
  // Compaction has left nothing below an end that was known before the request.
  if (load_.bytes.empty()) position_ = std::max(position_, std::min(end, known_end()));
}

void RemoteCursor::move_into_range() {
  const Offset start = find_remote_start(cluster_, id_);
  if (position_ < start) {
    if (counts_losses_ && options_.events.lost) options_.events.lost(id_, {position_, start});
    position_ = start;
  } else if (position_ < find_end().offset) {
    fail(ErrorCode::io, "{}: the server refuses offset {}, which lies within the log", id_, position_);
  }
}

std::optional<Batch> RemoteCursor::take_batch() {
  while (load_.used < load_.bytes.size()) {
    const Bytes rest = load_.bytes.view().substr(load_.used);
    const BatchCheck check = check_batch(rest);
    if (check == BatchCheck::cut_short) break;  // A fetch may end within a batch.
    if (check == BatchCheck::good) {
      load_.used += claimed_batch_size(rest);
      return Batch(rest);
    }
    // The header cannot be trusted with more than one offset; the next good batch says where to go on.
    const Bytes bad = check == BatchCheck::bad_crc ? Batch(rest).bytes() : rest;
    report(bad, {position_, position_}, describe(check));
    load_.used += bad.size();
    position_ += 1;
  }
  return std::nullopt;
}

bool RemoteCursor::is_aborted(const Batch& batch) {
  for (auto& next = load_.aborted; !next.empty() && next.back().first_offset <= batch.last_offset();
       next.pop_back())
    load_.aborting.insert(next.back().producer_id);
  if (batch.is_control()) load_.aborting.erase(batch.producer().id);
  return batch.is_transactional() && load_.aborting.contains(batch.producer().id);
}

void RemoteCursor::reject(const Batch& batch, const Error& cause) {
  report(batch.bytes(), {batch.base_offset(), batch.next_offset()}, cause.what());
}

void RemoteCursor::report(Bytes bytes, OffsetRange offsets, const std::string& cause) {
  const FilePosition position(bytes.data() - load_.bytes.data());
  const Damage damage{fmt::format("{}: the fetch of {}", cluster_.name(), id_), position,
                      position + std::ssize(bytes), offsets, cause};
  if (!options_.events.skipped) damage.raise();
  options_.events.skipped(damage);
}

}  // namespace klog
