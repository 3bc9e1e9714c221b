#include <deque>

#include "libklog/broker/handlers/handlers.h"
#include "libklog/broker/handlers/waiting_call.h"
#include "libklog/broker/node/led_partition.h"
#include "libklog/storage/partition/visible_reader.h"

namespace klog {
namespace {

using enum KafkaError;

/// One look at all the partitions of a request.
class FetchPass {
 public:
  FetchPass(Broker& broker, const Call<FetchRequest>& call, const std::shared_ptr<FeedListener>& listener)
      : broker_(broker),
        call_(call),
        listener_(listener),
        room_(std::min<int64_t>(call.request.max_bytes, broker.config.max_fetch_bytes)) {
    response.topics =
        answer_each(call.request.topics, [&](const std::string& topic, const FetchRequest::Partition& asked) {
          FetchResponse::Partition answer{.partition = asked.partition};
          if (call.request.only_committed) answer.aborted.emplace();  // Their batches are left out here.
          answer.error = attempt(broker.log, [&] { fetch(topic, asked, answer); }).error;
          has_error_ = has_error_ || answer.error != none;
          return answer;
        });
  }

  bool is_enough() const {
    return has_error_ || is_full_ || bytes_ >= call_.request.min_bytes || response.topics.empty();
  }

  void count_as_sent() const {
    for (const auto& [name, partitions] : response.topics) {
      for (const FetchResponse::Partition& partition : partitions) {
        int64_t records = 0;
        for_each_batch(partition.records.bytes,
                       [&](const Batch& batch) { records += batch.record_count().value_or(1); });
        if (records > 0) broker_.meter.note_fetched(name, std::ssize(partition.records.bytes), records);
      }
    }
  }

  /// It points into this pass.
  FetchResponse response;

 private:
  void fetch(const std::string& name, const FetchRequest::Partition& asked,
             FetchResponse::Partition& answer) {
    if (!topic_ || topic_->topic.name != name) topic_ = broker_.catalog->get(name);
    const auto led = broker_.catalog->lead(*topic_, asked.partition, asked.current_leader_epoch);
    guarded(led, [&] { fetch_from(broker_.feeds.of(*topic_, asked.partition), led.get(), asked, answer); });
  }

  void fetch_from(const std::shared_ptr<LogFeed>& feed, LedPartition* led,
                  const FetchRequest::Partition& asked, FetchResponse::Partition& answer) {
    feed->listen(listener_);

    LogExtent extent = feed->extent();
    if (asked.offset < extent.start || asked.offset > extent.end) extent = find_extent(feed->partition());
    if (asked.offset < extent.start || asked.offset > extent.end) {
      if (led != nullptr) led->check_log_is_whole();
      refuse(offset_out_of_range, "no offset {}", asked.offset);
    }
    answer.log_start = extent.start;
    answer.last_stable = extent.stable;
    answer.high_watermark = extent.high_watermark;
    const Offset end = call_.request.only_committed ? extent.stable : extent.high_watermark;
    if (asked.offset < end || extent.is_damaged)
      answer.records.bytes = read(feed->partition(), {asked.offset, end}, asked.max_bytes);
  }

  /// The first batch of a response goes whole, over any limit, or its consumer would be stuck.
  Bytes read(const Partition& partition, OffsetRange range, int64_t max_bytes) {
    max_bytes = std::min(max_bytes, room_ - bytes_);
    if (bytes_ > 0 && max_bytes <= 0) return {};
    ByteBuffer& out = batches_.emplace_back();
    VisibleReader reader(partition,
                         call_.request.only_committed ? Isolation::committed : Isolation::uncommitted, {});
    reader.seek(range.start);
    try {
      for (auto next = reader.next(); next && next->from < range.end; next = reader.next()) {
        const Batch& batch = next->batch;
        if (bytes_ > 0 && std::ssize(out) + batch.size() > max_bytes) {
          is_full_ = true;
          break;
        }
        if (batch.codec() == Codec::zstd && call_.version() < 10)
          refuse(unsupported_compression_type, "zstd needs Fetch v10");
        out.append(batch.bytes());
        bytes_ += batch.size();
        if (batch.next_offset() >= range.end) break;
      }
    } catch (const Error&) {
      if (out.empty()) throw;  // Otherwise the next fetch meets it, once the good batches are delivered.
    }
    return out.view();
  }

  Broker& broker_;
  const Call<FetchRequest>& call_;
  std::shared_ptr<FeedListener> listener_;
  int64_t room_;
  int64_t bytes_ = 0;
  bool is_full_ = false;
  bool has_error_ = false;
  std::shared_ptr<const ServedTopic> topic_;
  std::deque<ByteBuffer> batches_;
};

}  // namespace

void handle(Broker& broker, Call<FetchRequest> call) {
  // Every reply has session id 0, which declines a session, so a client has no cause to send one.
  if (call.request.session_id != 0 && call.request.session_epoch > 0)
    return call.reply({.error = fetch_session_id_not_found});
  const Duration wait(call.request.max_wait_ms);
  WaitingCall<FetchRequest, FetchPass>::begin(broker, std::move(call), wait);
}

}  // namespace klog
