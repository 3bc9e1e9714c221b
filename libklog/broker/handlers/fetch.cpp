#include <atomic>
#include <deque>

#include "libklog/broker/handlers/handlers.h"
#include "libklog/storage/partition/visible_reader.h"

namespace klog {
namespace {

using enum KafkaError;

/// Longer than any client waits for a reply. It bounds what a peer that has left can leave behind.
constexpr Duration max_wait = std::chrono::minutes(1);
constexpr Duration congestion_pause{5};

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

  /// It points into this pass.
  FetchResponse response;

 private:
  void fetch(const std::string& name, const FetchRequest::Partition& asked,
             FetchResponse::Partition& answer) {
    if (!topic_ || topic_->topic.name != name) topic_ = broker_.topics.get(name);
    check_partition(*topic_, asked.partition);
    check_leader_epoch(*topic_, asked.current_leader_epoch);
    const std::shared_ptr<LogFeed> feed = broker_.feeds.of(*topic_, asked.partition);
    feed->listen(listener_);

    LogExtent extent = feed->extent();
    if (asked.offset < extent.start || asked.offset > extent.end) extent = find_extent(feed->partition());
    if (asked.offset < extent.start || asked.offset > extent.end)
      refuse(offset_out_of_range, "no offset {}", asked.offset);
    answer.log_start = extent.start;
    answer.last_stable = extent.stable;
    answer.high_watermark = extent.end;
    const Offset end = call_.request.only_committed ? extent.stable : extent.end;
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

/// Looks again whenever one of its partitions changes, until there is enough or its time is up. Its timer
/// owns it.
class WaitingFetch final : public FeedListener, public std::enable_shared_from_this<WaitingFetch> {
 public:
  WaitingFetch(Broker& broker, Call<FetchRequest> call)
      : broker_(broker),
        call_(std::move(call)),
        deadline_(deadline_after(std::min(Duration(call_.request.max_wait_ms), max_wait))) {}

  void wake() override {
    if (wakes_++ == 0) broker_.workers.run([self = shared_from_this()] { self->look(); });
  }

  /// Once it has replied, wakes_ never comes back to 0.
  void look() {
    int seen = 0;
    do {
      seen = wakes_;
      if (try_to_reply()) {
        if (timer_) broker_.workers.cancel(*timer_);
        return;
      }
    } while ((wakes_ -= seen) > 0);
  }

 private:
  bool try_to_reply() {
    if (call_.exchange->is_abandoned()) return true;
    if (call_.exchange->is_congested()) {
      wake_at(deadline_after(congestion_pause));
      return false;
    }
    const bool is_due = has_passed(deadline_);
    FetchPass pass(broker_, call_, shared_from_this());
    if (!is_due && !pass.is_enough()) {
      wake_at(deadline_);
      return false;
    }
    call_.reply(std::move(pass.response));
    return true;
  }

  void wake_at(Deadline when) {
    if (timer_ && timer_->first == when) return;
    if (timer_) broker_.workers.cancel(*timer_);
    timer_ = broker_.workers.run_at(when, [self = shared_from_this()] { self->wake(); });
  }

  Broker& broker_;
  Call<FetchRequest> call_;
  Deadline deadline_;
  std::optional<Workers::Timer> timer_;
  std::atomic<int> wakes_ =
      1;  ///< Whoever raises it from 0 does the looking, so only one thread does at a time.
};

}  // namespace

void handle(Broker& broker, Call<FetchRequest> call) {
  // Every reply has session id 0, which declines a session, so a client has no cause to send one.
  if (call.request.session_id != 0 && call.request.session_epoch > 0)
    return call.reply({.error = fetch_session_id_not_found});
  std::make_shared<WaitingFetch>(broker, std::move(call))->look();
}

}  // namespace klog
