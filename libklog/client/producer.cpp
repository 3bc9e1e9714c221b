#include "libklog/client/producer.h"

#include <algorithm>

#include "libklog/client/dead_letter.h"

namespace klog {
namespace {

constexpr size_t default_batch_bytes = 256 * kib;
constexpr size_t default_bytes_of_all_batches = 4 * mib;
constexpr size_t max_waiting_receipts = 200'000;
constexpr Duration settle_interval{1000};
/// Answers, and so failures, are noticed only in calls of the sink. So the sink is called this soon after the
/// last write.
constexpr Duration lull{10};

}  // namespace

Producer::Producer(std::unique_ptr<BatchSink> sink, ProducerOptions options)
    : sink_(std::move(sink)),
      options_(std::move(options)),
      partitioner_(options_.partitioning),
      rules_(options_.notify) {
  const Topic& topic = sink_->topic();
  if (options_.partition && !topic.has_partition(*options_.partition)) {
    fail(ErrorCode::not_found, "{} has no partition {}; its last is {}", topic.name, *options_.partition,
         topic.partitions.back());
  }
  if (!options_.partition && topic.partition_count() != std::ssize(topic.partitions)) {
    fail(ErrorCode::invalid_argument, "only some partitions of {} are here; choose one with -p", topic.name);
  }
  if (options_.receipts != nullptr) {
    receipts_.emplace(*options_.receipts, options_.holds_receipts_until_finish);
    sink_->on_acknowledged(
        [this](int32_t partition, OffsetRange offsets) { receipts_->acknowledged(partition, offsets); });
  }
  adapt_to_topic();
}

void Producer::adapt_to_topic() {
  const TopicSettings& settings = sink_->settings();
  rules_.update(sink_->topic(), settings, sink_->max_batch_size(), wall_clock());
  pending_.resize(std::max<size_t>(pending_.size(), sink_->topic().partition_count()));
  const size_t share = default_bytes_of_all_batches / (options_.partition ? 1 : pending_.size());
  batch_bytes_ = std::min({options_.batch_bytes.value_or(std::min(default_batch_bytes, share)),
                           rules_.max_bytes(), static_cast<size_t>(settings.segment_bytes)});
  compression_ = options_.compression.value_or(Compression());
  if (settings.compression && settings.compression->codec != compression_.codec)
    compression_ = *settings.compression;
}

int32_t Producer::choose_partition(const Record& record) {
  if (options_.partition) return *options_.partition;
  if (pending_.size() == 1) return 0;
  if (!record.key && options_.keyless_partition) return *options_.keyless_partition;
  if (!has_round_robin_start_ && (!record.key || options_.partitioning == Partitioning::round_robin))
      [[unlikely]] {
    partitioner_.start_at(sink_->round_robin_start());
    partitioner_.pass_over(sink_->offline_partitions());
    has_round_robin_start_ = true;
  }
  return partitioner_.choose(record.key, static_cast<int32_t>(pending_.size()));
}

[[gnu::flatten]] void Producer::send_to(int32_t partition, const Record& record) {
  rules_.check(record);
  if (static_cast<size_t>(partition) >= pending_.size()) [[unlikely]] {
    fail(ErrorCode::bad_input, "{} has no partition {}; give it more with --partitions", sink_->topic().name,
         partition);
  }
  BatchBuilder& batch = pending_[partition].batch;
  if (batch.empty() || !batch.add_within(batch_bytes_, record)) [[unlikely]] {
    begin_batch(partition, record);
  }
  if (receipts_) receipts_->sent(partition, 1);
}

size_t Producer::send_values(const Record& model, std::span<const Bytes> values) {
  const int32_t partition = options_.partition.value_or(0);
  BatchBuilder& batch = pending_[partition].batch;
  if (!has_one_destination() || batch.empty() || !rules_.is_unremarkable(model)) return 0;
  const size_t count = batch.add_values(batch_bytes_, model, values);
  if (receipts_ && count > 0) receipts_->sent(partition, static_cast<int32_t>(count));
  return count;
}

[[gnu::noinline]] void Producer::begin_batch(int32_t partition, const Record& record) {
  const size_t size = BatchBuilder::size_alone(record);
  if (size > rules_.max_bytes()) return send_oversized(partition, record, size);
  write_pending(partition);
  Pending& pending = pending_[partition];
  pending.batch.add(record);
  // A record that is too large to share its batch should not hold its memory for the whole linger.
  pending.due = size >= batch_bytes_ ? Deadline() : deadline_after(options_.linger);
  linger_deadline_ = std::min(linger_deadline_, pending.due);
}

/// Drops a dead letter's headers if only they make the record too large, since it must be able to go back
/// into the topic that it came from.
void Producer::send_oversized(int32_t partition, Record record, size_t batch_bytes) {
  const Record whole = record;
  const HeaderList own_headers = without_dead_letter_headers(record.headers);
  record.headers = own_headers.view();
  if (options_.keeps_all_headers || BatchBuilder::size_alone(record) > rules_.max_bytes())
    rules_.refuse_size(whole, batch_bytes);
  if (!std::exchange(has_dropped_headers_, true))
    options_.notify("a dead letter's headers are left out where they make a record too large for " +
                    topic().name);
  begin_batch(partition, record);
}

void Producer::send(const Batch& batch) {
  if (batch.is_control()) return;
  bool copies = false;
  try {
    copies = can_copy(batch);
  } catch (const Error& error) {
    // It is input that is wrong, not anything stored.
    throw error.code() == ErrorCode::damaged ? Error(ErrorCode::bad_input, error.what()) : error;
  }
  if (!copies) {
    decoder_.open(batch);
    for (Record record; decoder_.next(record);) send(record);
    return;
  }
  const int32_t partition = options_.partition.value_or(0);
  write_pending(partition);
  scratch_.clear();
  scratch_.append(batch.bytes());
  BatchEditor editor(scratch_.span());
  editor.set_attributes(batch.attributes() & ~batch_attribute::transactional);
  editor.set_producer({});
  editor.seal();
  if (receipts_) receipts_->sent(partition, *batch.record_count());
  write(partition, scratch_.span());
}

/// Whether the batch can be stored unchanged. It also checks every record, so that no record of a bad batch
/// is stored.
bool Producer::can_copy(const Batch& batch) {
  int64_t count = 0;
  Timestamp newest = no_timestamp;
  decoder_.open(batch);
  for (Record record; decoder_.next(record); ++count) {
    rules_.check(record);
    newest = std::max(newest, record.timestamp);
  }
  const bool keeps_codec =
      (!options_.compression && !sink_->settings().compression) || compression_.codec == batch.codec();
  const bool is_plain = !batch.is_legacy() && !batch.delete_horizon() && !batch.has_log_append_time() &&
                        count == batch.next_offset() - batch.base_offset() && newest == batch.max_timestamp();
  return is_plain && keeps_codec && has_one_destination() && batch.bytes().size() <= rules_.max_bytes();
}

void Producer::write_pending(int32_t partition) {
  Pending& pending = pending_[partition];
  if (pending.batch.empty()) return;
  std::span<char> batch = pending.batch.finish(compression_, scratch_);
  if (batch.size() > rules_.max_bytes())
    batch = pending.batch.finish({}, scratch_);  // Compression made it larger.
  write(partition, batch);
  pending.due = no_deadline;
  pending.batch.clear();
  if (pending.batch.memory_bytes() > 2 * batch_bytes_) pending.batch = {};
}

void Producer::write(int32_t partition, std::span<char> batch) {
  write_failed_ = true;
  sink_->write(partition, batch);
  write_failed_ = false;
  if (sink_->settles_cheaply()) {
    settle_deadline_ = deadline_after(lull);
  } else if (settle_deadline_ == no_deadline) {
    settle_deadline_ = deadline_after(settle_interval);
  }
}

void Producer::write_due(Deadline now) {
  linger_deadline_ = no_deadline;
  sink_->write_together([&] {
    for (int32_t partition = 0; partition < std::ssize(pending_); ++partition) {
      if (pending_[partition].due <= now) write_pending(partition);
      linger_deadline_ = std::min(linger_deadline_, pending_[partition].due);
    }
    write_failed_ = true;
  });
  write_failed_ = false;
}

void Producer::tick() {
  if (receipts_ && receipts_->waiting_runs() > max_waiting_receipts) flush();
  if (has_passed(linger_deadline_)) write_due(steady_now());
  if (has_passed(settle_deadline_)) {
    settle_deadline_ = no_deadline;
    settle_deadline_ = sink_->settle_available();
  }
  sink_->refresh();
  partitioner_.pass_over(sink_->offline_partitions());
  adapt_to_topic();
}

void Producer::flush() {
  if (!write_failed_) write_due(no_deadline);
  settle_deadline_ = no_deadline;
  sink_->settle();
}

void Producer::finish() {
  write_due(no_deadline);
  sink_->finish();
  if (receipts_) receipts_->release();
}

}  // namespace klog
