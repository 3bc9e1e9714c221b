#include "libklog/client/remote/pipeline.h"

#include "libklog/base/scope_exit.h"
#include "libklog/base/text.h"
#include "libklog/client/remote/remote_topics.h"
#include "libklog/client/remote/transaction_owner.h"
#include "libklog/format/control_record.h"
#include "libklog/protocol/messages/api_versions.h"
#include "libklog/protocol/messages/init_producer_id.h"

namespace klog {
namespace {

/// A server recognises only a producer's last five batches in a partition.
constexpr size_t max_sent_of_partition = 5;
/// Even with the extra request that follows each under Acks::none, this is fewer than klog-serve lets wait.
constexpr size_t max_sent_to_broker = 30;
/// An upper bound on the bytes of a request around its first batch.
constexpr int64_t request_overhead_bytes = 640;
/// An upper bound on the bytes around each further batch.
constexpr int64_t partition_overhead_bytes = 16;
/// A request takes no further batch beyond this.
constexpr int64_t full_request_bytes = mib;

/// With so many bytes unacknowledged, the writer waits for its partitions without a leader.
constexpr size_t max_queued_bytes = 16 * mib;

/// How long an abort waits for the batches that are in flight.
constexpr Duration patience_for_answers{2000};

int32_t records_in(const ByteBuffer& batch) { return Batch(batch.view()).record_count().value_or(0); }

}  // namespace

ProducePipeline::ProducePipeline(Cluster& cluster, std::string topic, Acks acks, Notify notify)
    : cluster_(cluster),
      topic_(std::move(topic)),
      acks_(acks),
      notify_(std::move(notify)),
      request_limit_(find_request_limit(cluster)),
      backoff_(cluster) {}

size_t ProducePipeline::max_batch_size() const {
  return std::max<int64_t>(request_limit_ - request_overhead_bytes, 0);
}

void ProducePipeline::send(int32_t partition, Bytes batch) {
  if (has_failed_) fail(ErrorCode::io, "nothing more is sent to {} after a failure", topic_);
  // A batch that was copied from a log still has its offset and epoch there, which a server refuses.
  BatchEditor editor(queues_[partition].batches.emplace_back(batch).span());
  editor.set_base_offset(Offset(0));
  editor.set_leader_epoch(LeaderEpoch(-1));
  busy_.insert(partition);
  queued_bytes_ += batch.size();
  if (!is_gathering_) run_until(&ProducePipeline::has_sent_all);
}

void ProducePipeline::gather(const std::function<void()>& sends) {
  {
    is_gathering_ = true;
    const ScopeExit end([&] { is_gathering_ = false; });
    sends();
  }
  run_until(&ProducePipeline::has_sent_all);
}

void ProducePipeline::drain() { run_until(&ProducePipeline::is_empty); }

Deadline ProducePipeline::drain_available() {
  run_until(&ProducePipeline::has_drained_available);
  return is_empty() || has_failed_ ? no_deadline : backoff_.pause_end();
}

void ProducePipeline::leave_transaction() {
  if (!has_stored_all()) {
    // A broker before Kafka 3.6 takes a batch that comes after the abort's marker for a new transaction,
    // which then hangs.
    const Deadline limit = deadline_after(patience_for_answers);
    for (auto& entry : connections_)
      best_effort("the connection is dropped anyway", [&] { await_answers(entry.second, limit); });
    connections_.clear();
    backoff_.clear();
  }
  // The first batch of the next transaction travels alone again, since a server may hold it up or refuse it.
  queues_.clear();
  busy_.clear();
  queued_bytes_ = 0;
  final_error_ = nullptr;
  has_failed_ = false;
  transaction_ = nullptr;
}

void ProducePipeline::await_answers(BrokerConnection& connection, Deadline limit) {
  while (!connection.requests.empty() && !has_passed(limit)) {
    if (connection.channel.link()->try_receive<ProduceRequest>()) {
      connection.requests.pop_front();
      continue;
    }
    std::vector<pollfd> descriptors;
    Deadline deadline = limit;
    connection.channel.watch(descriptors, deadline);
    wait_for_any(std::move(descriptors), {deadline});
  }
}

bool ProducePipeline::is_put_aside(int32_t partition) const {
  return lets_partitions_wait_ && cluster_.has_many_brokers() && queued_bytes_ < max_queued_bytes &&
         backoff_.is_paused(partition);
}

bool ProducePipeline::has_drained_available() const {
  if (final_error_) return is_empty();
  return std::ranges::all_of(busy_, [&](int32_t number) { return is_put_aside(number); });
}

bool ProducePipeline::has_sent_all() const {
  if (final_error_) return is_empty();
  const auto has_left = [&](int32_t number) {
    return queues_.at(number).sent == queues_.at(number).batches.size() || is_put_aside(number);
  };
  return std::ranges::all_of(busy_, has_left) && std::ranges::none_of(connections_, [](const auto& entry) {
           return entry.second.channel.has_unsent();
         });
}

void ProducePipeline::run_until(bool (ProducePipeline::*is_done)() const) {
  if (has_failed_) return;
  has_failed_ = true;
  try {
    backoff_.resume_if_due();
    while (!(this->*is_done)()) {
      send_all();
      std::vector<pollfd> descriptors;
      Deadline deadline = no_deadline;
      receive_all(descriptors, deadline);
      if (!(this->*is_done)())
        wait_for_any(std::move(descriptors), {std::min(deadline, backoff_.pause_end())});
    }
  } catch (const Error& error) {
    if (transaction_ != nullptr) throw;  // Whatever has arrived is aborted.
    int64_t unsure = 0;
    for (const int32_t number : busy_) {
      for (const ByteBuffer& batch : queues_.at(number).batches) unsure += records_in(batch);
    }
    if (unsure == 0 || error.code() == ErrorCode::not_found) throw;
    fail(ErrorCode::io, "{}; {} may or may not have arrived", error.what(), count_of(unsure, "more record"));
  }
  if (final_error_) std::rethrow_exception(final_error_);
  has_failed_ = false;
}

bool ProducePipeline::may_send(const Queue& queue) {
  // A server takes any sequence number from a producer that is new to it, so the first batch travels alone.
  return queue.stale_answers == 0 &&
         queue.sent < std::min(queue.is_known ? max_sent_of_partition : 1, queue.batches.size());
}

void ProducePipeline::send_all() {
  backoff_.resume_if_due();
  if (transaction_ != nullptr) transaction_->add_partitions(topic_, busy_);
  std::map<int32_t, std::vector<int32_t>> by_leader;
  for (const int32_t number : busy_) {
    Queue& queue = queues_.at(number);
    if (!may_send(queue) || backoff_.is_paused(number)) continue;
    try {
      cluster_.placement({topic_, number});
    } catch (const RetriableError& error) {
      for (const int32_t each : busy_) backoff_.note_failure(each, error);  // No broker answers.
      return;
    }
    try {
      if (prepare_to_send(number, queue)) by_leader[queue.leader].push_back(number);
    } catch (const RetriableError& error) {
      backoff_.note_failure(number, error);
    }
  }
  for (const auto& [leader, partitions] : by_leader) {
    BrokerConnection& connection = connections_.at(leader);
    try {
      for (InFlightProduce in_flight; !(in_flight = pack(connection, partitions)).partitions.empty();)
        dispatch(connection, std::move(in_flight));
    } catch (const RetriableError& error) {
      drop_connection(leader, error);
    }
  }
}

/// Numbers the partition's batches, and opens the connection to its leader. Returns false if the batches must
/// wait.
bool ProducePipeline::prepare_to_send(int32_t partition, Queue& queue) {
  const int32_t leader = cluster_.leader_of({topic_, partition});
  if (leader != queue.leader) {
    // Answers from two brokers could come in any order, so a new leader waits for the old one's.
    if (queue.sent > 0) return false;
    queue.leader = leader;
    queue.is_known = false;
  }
  if (!connections_.contains(leader))
    connections_.emplace(leader, BrokerConnection{cluster_.open_channel(leader)});
  while (acks_ != Acks::none && queue.numbered < queue.batches.size()) number_next(partition, queue);
  return true;
}

/// Chooses the next batches of these partitions that the connection can take now, for one request.
ProducePipeline::InFlightProduce ProducePipeline::pack(const BrokerConnection& connection,
                                                       const std::vector<int32_t>& partitions) const {
  InFlightProduce in_flight{.bytes = request_overhead_bytes};
  if (!connection.channel.is_open() || connection.requests.size() >= max_sent_to_broker) return in_flight;
  for (const int32_t number : partitions) {
    const Queue& queue = queues_.at(number);
    if (!may_send(queue)) continue;
    const bool is_first = in_flight.partitions.empty();
    const int64_t bytes =
        in_flight.bytes + std::ssize(queue.batches[queue.sent]) + (is_first ? 0 : partition_overhead_bytes);
    if ((!is_first || connection.bytes > 0) && connection.bytes + bytes > request_limit_) break;
    if (!is_first && bytes > full_request_bytes) break;
    in_flight.partitions.push_back(number);
    in_flight.bytes = bytes;
  }
  return in_flight;
}

void ProducePipeline::dispatch(BrokerConnection& connection, InFlightProduce in_flight) {
  BrokerLink& link = *connection.channel.link();
  if (connection.requests.empty()) {
    link.try_receive<ApiVersionsRequest>();  // It throws if the server has closed the idle connection.
    connection.heard_at = steady_now();
    connection.check_due = deadline_after(suspicious_silence);
  }
  ProduceRequest request{.acks = static_cast<int16_t>(acks_),
                         .timeout_ms = wire_ms(cluster_.options().request_timeout)};
  for (const int32_t number : in_flight.partitions) {
    Queue& queue = queues_.at(number);
    add_partition(request.topics, topic_, {number, {queue.batches[queue.sent++].view()}});
  }
  connection.bytes += in_flight.bytes;
  connection.requests.push_back(std::move(in_flight));
  if (acks_ == Acks::none) {
    // The answer to any later request shows that the batches have been read, which keeps the sender in step.
    link.post(std::move(request));
    link.send(ApiVersionsRequest{"klog", "1"});
  } else if (transaction_ != nullptr) {
    send_in_transaction(link, std::move(request));
  } else {
    link.send(std::move(request));
  }
}

void ProducePipeline::send_in_transaction(BrokerLink& link, ProduceRequest request) const {
  request.transactional_id = transaction_->id();
  if (transaction_->protocol() == TransactionProtocol::v2)
    return link.send(InProtocolV2<ProduceRequest>{std::move(request)});
  link.send(InProtocolV1<ProduceRequest>{std::move(request)});
}

void ProducePipeline::number_next(int32_t partition, Queue& queue) {
  if (transaction_ != nullptr) {
    ByteBuffer& batch = queue.batches[queue.numbered++];
    return make_transactional(batch.span(), transaction_->number({topic_, partition}, records_in(batch)));
  }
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

/// Adds what to wait for, and brings `deadline` forward to when there may be something to do.
void ProducePipeline::receive_all(std::vector<pollfd>& descriptors, Deadline& deadline) {
  for (auto next = connections_.begin(); next != connections_.end();) {
    auto& [broker, connection] = *next++;
    if (connection.channel.is_open() && connection.requests.empty()) continue;
    try {
      if (poll_connection(broker, connection)) deadline = Deadline();
      connection.channel.watch(descriptors, deadline);
      deadline = std::min(deadline, connection.check_due);
    } catch (const RetriableError& error) {
      drop_connection(broker, error);
      deadline = Deadline();
    }
  }
}

/// Reads the broker's answers, and checks on a silent broker. Returns whether anything has happened.
bool ProducePipeline::poll_connection(int32_t broker, BrokerConnection& connection) {
  bool has_progress = !connection.channel.is_open() && connection.channel.link() != nullptr;
  while (!connection.requests.empty() && receive(connection)) has_progress = true;
  if (has_progress) {
    connection.heard_at = steady_now();
    connection.check_due = deadline_after(suspicious_silence);
  } else if (has_passed(connection.check_due)) {
    connection.check_due = cluster_.check_alive(broker, connection.heard_at);
  }
  return has_progress;
}

void ProducePipeline::drop_connection(int32_t broker, const RetriableError& error) {
  if (acks_ == Acks::none && !connections_.at(broker).requests.empty())
    fail(ErrorCode::io, "{}; --acks 0 sends nothing twice", error.what());
  for (auto& [number, queue] : queues_) {
    if (queue.leader != broker) continue;
    queue.sent = queue.stale_answers = 0;
    queue.is_known = false;
    if (!queue.batches.empty()) backoff_.note_failure(number, error);
  }
  connections_.erase(connections_.find(broker));
}

bool ProducePipeline::receive(BrokerConnection& connection) {
  BrokerLink& link = *connection.channel.link();
  std::map<int32_t, ProduceResponse::Partition> answers;
  if (acks_ == Acks::none) {
    if (!link.try_receive<ApiVersionsRequest>()) return false;
  } else {
    auto response = link.try_receive<ProduceRequest>();
    if (!response) return false;
    for (auto& answer : sole(response->topics).partitions) answers[answer.partition] = std::move(answer);
    for (const int32_t number : connection.requests.front().partitions) {
      if (!answers.contains(number)) throw RetriableError("the server left a partition unanswered");
    }
  }
  const InFlightProduce in_flight = std::move(connection.requests.front());
  connection.requests.pop_front();
  connection.bytes -= in_flight.bytes;
  for (const int32_t number : in_flight.partitions) {
    const ProduceResponse::Partition& answer = answers[number];
    if (Queue& queue = queues_.at(number); queue.stale_answers > 0) {
      --queue.stale_answers;
    } else {
      answer.error == KafkaError::none ? complete_batch(number, answer) : fail_batch(number, answer);
    }
  }
  return true;
}

/// Acknowledges the partition's oldest batch, which is stored.
void ProducePipeline::complete_batch(int32_t partition, const ProduceResponse::Partition& answer) {
  Queue& queue = queues_.at(partition);
  const int32_t count = records_in(queue.batches.front());
  queued_bytes_ -= queue.batches.front().size();
  queue.batches.pop_front();
  --queue.sent;
  if (queue.numbered > 0) --queue.numbered;
  queue.is_known = true;
  if (queue.batches.empty()) busy_.erase(partition);
  stored_ += count;
  backoff_.note_success(partition);
  if (transaction_ != nullptr) transaction_->note_stored({topic_, partition}, answer.base_offset);
  if (acknowledge_) acknowledge_(partition, {answer.base_offset, answer.base_offset + count});
}

/// Handles the failure of the partition's oldest batch. The answers for its later batches then mean nothing.
void ProducePipeline::fail_batch(int32_t partition, const ProduceResponse::Partition& answer) {
  using enum KafkaError;
  Queue& queue = queues_.at(partition);
  const std::string subject = fmt::format("{}", TopicPartition{topic_, partition});
  queue.stale_answers = std::exchange(queue.sent, 0) - 1;
  queue.is_known = false;
  try {
    if (transaction_ != nullptr) return check_transaction_answer(answer.error, subject, answer.message);
    if (answer.error != unknown_producer_id && answer.error != out_of_order_sequence_number)
      return check_answer(answer.error, subject, answer.message);
    // The server has stored none of these batches, and will take them only from a new producer.
    if (answer.error == out_of_order_sequence_number &&
        Batch(queue.batches.front().view()).producer().base_sequence > 0) {
      notify_(subject + ": the leader does not know the last batch that was acknowledged, which may be lost");
      may_have_lost_ = true;
    }
    queue.next = {};
    queue.numbered = 0;
    producer_.reset();
    throw RetriableError(fmt::format("{}: {}", subject, describe(answer.error)));
  } catch (const RetriableError& error) {
    backoff_.note_failure(partition, error);
  } catch (const Error& error) {
    if (!final_error_) {
      final_error_ = transaction_ != nullptr ? std::current_exception()
                                             : std::make_exception_ptr(Error(ErrorCode::io, error.what()));
    }
    queue.batches.clear();
    busy_.erase(partition);
  }
}

}  // namespace klog
