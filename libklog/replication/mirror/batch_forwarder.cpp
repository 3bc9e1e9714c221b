#include "libklog/replication/mirror/batch_forwarder.h"

namespace klog {
namespace {

constexpr int64_t small_batch_bytes = 64 * kib;
constexpr size_t full_gathered_bytes = 512 * kib;

void note_sent(BatchForwarder::Sent& sent, OffsetRange offsets) {
  if (!sent.empty() && sent.back().end == offsets.start) {
    sent.back().end = offsets.end;
  } else {
    sent.push_back(offsets);
  }
}

}  // namespace

BatchForwarder::BatchForwarder(BatchSink& sink, std::optional<Timestamp> until)
    : sink_(sink),
      until_(until),
      max_bytes_(std::min<size_t>(sink.settings().max_message_bytes, sink.max_batch_size())) {}

bool BatchForwarder::can_pass(const FetchedBatch& fetched) const {
  const Batch& batch = fetched.batch;
  const bool is_plain = !batch.is_legacy() && !batch.delete_horizon() && !batch.has_log_append_time() &&
                        batch.record_count() == batch.next_offset() - batch.base_offset();
  return is_plain && fetched.from <= batch.base_offset() && batch.codec() == wanted_.codec &&
         batch.bytes().size() <= max_bytes_ && batch.size() <= sink_.settings().segment_bytes &&
         (batch.codec() != Codec::none || batch.size() >= small_batch_bytes);
}

Offset BatchForwarder::choose(const FetchedBatch& fetched) {
  const Batch& batch = fetched.batch;
  const TopicSettings& settings = sink_.settings();
  whole_.reset();
  records_.clear();
  wanted_ = settings.compression.value_or(Compression{batch.codec()});
  const bool passes = can_pass(fetched);
  // Some clients leave the header's timestamp out, although their records have one.
  const bool may_end = until_ && (batch.max_timestamp() >= *until_ || batch.max_timestamp() == no_timestamp);
  const Timestamp now = wall_clock();
  const auto is_too_new = [&](Timestamp time) {
    return !settings.log_append_time && time > now && time - now > settings.max_timestamp_ahead;
  };
  if (passes && !may_end && !settings.compacts && !is_too_new(batch.max_timestamp())) {
    whole_ = batch;
    return batch.next_offset();
  }

  // Nothing stays chosen if an error comes.
  std::vector<Record> chosen = std::exchange(records_, {});
  Offset end = batch.next_offset();
  decoder_.open(batch);
  for (Record record; decoder_.next(record);) {
    if (record.offset < fetched.from) continue;
    if (until_ && record.timestamp >= *until_) {
      end = record.offset;
      break;
    }
    if (settings.compacts && !record.key) {
      fail(ErrorCode::bad_input, "the record at offset {} has no key, which a compacted topic needs",
           record.offset);
    }
    if (is_too_new(record.timestamp)) {
      fail(ErrorCode::condition_failed,
           "the record at offset {} lies further in the future than {} allows; pass "
           "-c message.timestamp.after.max.ms={}",
           record.offset, sink_.topic().name, INT64_MAX);
    }
    chosen.push_back(record);
  }
  if (passes && end == batch.next_offset()) {
    whole_ = batch;
    chosen.clear();
  }
  records_ = std::move(chosen);
  return end;
}

void BatchForwarder::write(int32_t partition, Sent& sent) {
  if (const std::optional<Batch> batch = std::exchange(whole_, std::nullopt)) {
    flush(partition);
    note_sent(sent, {batch->base_offset(), batch->next_offset()});
    scratch_.clear();
    scratch_.append(batch->bytes());
    sink_.write(partition, scratch_.span());
  }
  for (const Record& record : records_) {
    gather(partition, record);
    note_sent(sent, {record.offset, record.offset + 1});
  }
  records_.clear();
}

void BatchForwarder::gather(int32_t partition, const Record& record) {
  if (gathered_compression_.codec != wanted_.codec) flush(partition);
  gathered_compression_ = wanted_;
  const size_t room =
      std::min<size_t>(std::min(full_gathered_bytes, max_bytes_), sink_.settings().segment_bytes);
  if (!gathered_.add_within(room, record)) {
    flush(partition);
    gathered_.add(record);  // Alone, it may fit once it is compressed.
  }
  last_gathered_ = record.offset;
}

void BatchForwarder::flush(int32_t partition) {
  if (gathered_.empty()) return;
  std::span<char> batch = gathered_.finish(gathered_compression_, scratch_);
  // Compression may have made it larger.
  if (batch.size() > max_bytes_ && gathered_.size() <= max_bytes_) batch = gathered_.finish({}, scratch_);
  if (batch.size() > max_bytes_) {
    fail(ErrorCode::too_large,
         "the record at offset {} of partition {} needs a batch of {} bytes, and {} takes {}; raise "
         "max.message.bytes with -c",
         last_gathered_, partition, batch.size(), sink_.topic().name, max_bytes_);
  }
  sink_.write(partition, batch);
  gathered_.clear();
}

}  // namespace klog
