#include "libklog/client/remote/pipeline.h"

#include "libklog/base/text.h"
#include "libklog/client/remote/remote_topics.h"
#include "libklog/protocol/messages/api_versions.h"
#include "libklog/protocol/messages/init_producer_id.h"

namespace klog {
namespace {

/// A server recognises only a producer's last five batches in a partition.
constexpr size_t max_sent_of_partition = 5;
/// With the request that follows each under Acks::none, still fewer than klog-serve lets wait.
constexpr size_t max_sent_to_broker = 30;
/// At most, of a request around its batch.
constexpr int64_t request_overhead_bytes = 640;

int32_t records_in(const ByteBuffer& batch) { return Batch(batch.view()).record_count().value_or(0); }

}  // namespace

ProducePipeline::ProducePipeline(Cluster& cluster, std::string topic, Acks acks)
    : cluster_(cluster), topic_(std::move(topic)), acks_(acks), request_limit_(find_request_limit(cluster)) {}

size_t ProducePipeline::max_batch_size() const {
  return std::max<int64_t>(request_limit_ - request_overhead_bytes, 0);
}

void ProducePipeline::send(int32_t partition, Bytes batch) {
  if (has_failed_) fail(ErrorCode::io, "nothing more is sent to {} after a failure", topic_);
  queues_[partition].batches.emplace_back(batch);
  busy_.insert(partition);
  run_until(&ProducePipeline::has_sent_all);
}

void ProducePipeline::drain() { run_until(&ProducePipeline::is_empty); }

bool ProducePipeline::has_sent_all() const {
  if (refusal_) return is_empty();
  const auto has_left = [&](int32_t number) {
    return queues_.at(number).sent == queues_.at(number).batches.size();
  };
  return std::ranges::all_of(busy_, has_left) &&
         std::ranges::none_of(lanes_, [](const auto& entry) { return entry.second.link.has_unsent(); });
}

void ProducePipeline::run_until(bool (ProducePipeline::*is_done)() const) {
  if (has_failed_) return;
  has_failed_ = true;
  try {
    // Each acknowledgement gives the retries their whole time again.
    while (!(this->*is_done)()) cluster_.retrying([&] { advance(is_done); });
  } catch (const Error& error) {
    int64_t unsure = 0;
    for (const int32_t number : busy_) {
      for (const ByteBuffer& batch : queues_.at(number).batches) unsure += records_in(batch);
    }
    if (unsure == 0 || error.code() == ErrorCode::not_found) throw;
    fail(ErrorCode::io, "{}; {} may or may not have arrived", error.what(), count_of(unsure, "more record"));
  }
  if (refusal_) throw Error(ErrorCode::io, *refusal_);
  has_failed_ = false;
}

/// Until it is done, or something has been acknowledged.
void ProducePipeline::advance(bool (ProducePipeline::*is_done)() const) {
  try {
    for (const int64_t before = stored_; stored_ == before;) {
      for (const int32_t number : busy_) send_from(number, queues_.at(number));
      bool has_news = false;
      std::vector<pollfd> descriptors;
      WaitLimit limit;
      for (auto& [broker, lane] : lanes_) {
        while (!lane.requests.empty() && receive(lane)) has_news = true;
        if (!lane.requests.empty()) lane.link.watch(descriptors, limit.deadline);
      }
      if ((this->*is_done)()) return;
      if (!has_news) wait_for_any(std::move(descriptors), limit);
    }
  } catch (const Setback& setback) {
    const bool has_sent =
        std::ranges::any_of(busy_, [&](int32_t number) { return queues_.at(number).sent > 0; });
    if (acks_ == Acks::none && has_sent)
      fail(ErrorCode::io, "{}; --acks 0 sends nothing twice", setback.what());
    rewind();
    throw;
  }
}

void ProducePipeline::rewind() {
  lanes_.clear();
  for (auto& [number, queue] : queues_) queue.sent = 0;
}

void ProducePipeline::send_from(int32_t partition, Queue& queue) {
  // A server takes any sequence number from a producer that is new to it, so the first batch travels alone.
  const size_t window = std::min(queue.is_known ? max_sent_of_partition : 1, queue.batches.size());
  while (queue.sent < window) {
    const int32_t leader = cluster_.leader_of({topic_, partition});
    if (!lanes_.contains(leader)) lanes_.emplace(leader, Lane{cluster_.connect(leader)});
    Lane& lane = lanes_.at(leader);
    const Bytes batch = queue.batches[queue.sent].view();
    const int64_t size = std::ssize(batch) + request_overhead_bytes;
    if (lane.requests.size() >= max_sent_to_broker || (lane.bytes > 0 && lane.bytes + size > request_limit_))
      return;
    // Answers from two brokers could come in any order, so a new leader waits for the old one's.
    if (queue.sent > 0 && leader != queue.leader) return;
    queue.leader = leader;

    if (queue.sent == queue.numbered && acks_ != Acks::none) number_next(queue);
    ProduceRequest request{.acks = static_cast<int16_t>(acks_),
                           .timeout_ms = wire_ms(cluster_.options().request_timeout)};
    add_partition(request.topics, topic_, {partition, {batch}});
    ++queue.sent;
    lane.requests.emplace_back(partition, size);
    lane.bytes += size;
    if (acks_ == Acks::none) {
      // The answer to any later request shows that the batch has been read, which keeps the sender in step.
      lane.link.post(std::move(request));
      lane.link.send(ApiVersionsRequest{"klog", "1"});
    } else {
      lane.link.send(std::move(request));
    }
  }
}

void ProducePipeline::number_next(Queue& queue) {
  if (!producer_) {
    const auto response = cluster_.call_any(InitProducerIdRequest());
    check_answer(response.error, cluster_.name());
    producer_ = {response.producer_id, response.epoch, 0};
  }
  if (queue.next.id < 0) queue.next = *producer_;
  ByteBuffer& batch = queue.batches[queue.numbered++];
  BatchEditor editor(batch.span());
  editor.set_producer(queue.next);
  editor.seal();
  queue.next.base_sequence =
      static_cast<int32_t>((int64_t{queue.next.base_sequence} + records_in(batch)) & INT32_MAX);
}

bool ProducePipeline::receive(Lane& lane) {
  ProduceResponse::Partition answer;
  if (acks_ == Acks::none) {
    if (!lane.link.try_receive<ApiVersionsRequest>()) return false;
  } else {
    auto response = lane.link.try_receive<ProduceRequest>();
    if (!response) return false;
    answer = sole(sole(response->topics).partitions);
  }
  const auto [partition, size] = lane.requests.front();
  lane.requests.pop_front();
  lane.bytes -= size;
  if (!queues_.at(partition).is_refused) conclude(partition, answer);
  return true;
}

/// Of the partition's oldest batch.
void ProducePipeline::conclude(int32_t partition, const ProduceResponse::Partition& answer) {
  using enum KafkaError;
  Queue& queue = queues_.at(partition);
  const std::string subject = fmt::format("{}", TopicPartition{topic_, partition});
  if (answer.error == unknown_producer_id || answer.error == out_of_order_sequence_number) {
    // The server has forgotten this producer, as after retention, and so has stored none of these batches.
    queue = {.batches = std::move(queue.batches)};
    producer_.reset();
    throw Setback(fmt::format("{}: {}", subject, describe(answer.error)));
  }
  try {
    check_answer(answer.error, subject, answer.message);
  } catch (const Setback&) {
    throw;
  } catch (const Error& error) {
    refusal_ = refusal_.value_or(error.what());
    queue = {.is_refused = true};
    busy_.erase(partition);
    return;
  }
  const int32_t count = records_in(queue.batches.front());
  queue.batches.pop_front();
  --queue.sent;
  if (queue.numbered > 0) --queue.numbered;
  queue.is_known = true;
  if (queue.batches.empty()) busy_.erase(partition);
  stored_ += count;
  if (acknowledge_) acknowledge_(partition, {answer.base_offset, answer.base_offset + count});
}

}  // namespace klog
