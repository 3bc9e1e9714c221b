#include "libklog/coordinator/transactions/marker_sender.h"

#include "libklog/base/escape.h"
#include "libklog/coordinator/runtime/reply.h"

namespace klog {
namespace {

constexpr Duration longest_marker_pause{1000};
constexpr Duration longest_marker_timeout{30'000};
constexpr Duration marker_transit_time{1000};
constexpr Duration marker_complaint_interval{30'000};

bool needs_no_other_marker(KafkaError error) {
  // A partition that knows a later epoch has seen this transaction end. A copy has taken none of its batches.
  return error == KafkaError::none || error == KafkaError::invalid_producer_epoch ||
         error == KafkaError::policy_violation;
}

}  // namespace

/// The markers of one transaction. They are sent in rounds, one after the other.
struct MarkerSender::Delivery {
  std::string id;
  std::shared_ptr<Completion> completion;
  std::function<void()> done;
  bool is_repeated = false;
  bool misses_topics = false;  ///< In this round.
  Duration pause{5};
  Duration timeout{2000};  ///< It grows if a leader needs longer.
  Deadline complains_at = deadline_after(marker_complaint_interval);
};

void MarkerSender::send(std::string id, std::shared_ptr<Completion> completion, std::function<void()> done) {
  begin_round(std::make_shared<Delivery>(Delivery{std::move(id), std::move(completion), std::move(done)}),
              /*has_caught_up=*/false);
}

void MarkerSender::begin_round(const std::shared_ptr<Delivery>& delivery, bool has_caught_up) {
  if (delivery->completion->is_abandoned()) return delivery->done();
  Requests requests;
  BrokerId self = no_broker;
  attempt(log_, [&] {
    self = metadata_.roster()->self.id;
    requests = plan_round(*delivery, has_caught_up);
  });
  const auto ask = [&](const Requests::value_type& entry, auto answer) {
    const auto& [leader, request] = entry;
    if (leader == self) return writer_.write(request, answer);
    const auto take = [answer](std::optional<WriteMarkersResponse> response) {
      answer(std::move(response).value_or(WriteMarkersResponse{KafkaError::network_exception}));
    };
    using enum PeerRequests::Lane;
    peers_.send(leader, request.is_repeated ? repeated_markers : markers, request,
                deadline_after(Duration(request.timeout_ms) + marker_transit_time), take);
  };
  gather<WriteMarkersResponse>(
      requests, ask,
      [this, delivery](const std::vector<WriteMarkersResponse>& answers) { end_round(delivery, answers); });
}

/// A partition that has been deleted needs no marker. The cache proves that only after catching up.
MarkerSender::Requests MarkerSender::plan_round(Delivery& delivery, bool has_caught_up) {
  Completion& completion = *delivery.completion;
  const StoredTransaction& decision = completion.decision();
  const WriteMarkersRequest common{
      .producer_id = decision.producer_id,
      .epoch = decision.epoch,
      .commits = decision.is_committed(),
      .has_bumped_epoch = decision.client_version >= static_cast<int16_t>(TransactionProtocol::v2),
      .coordinator_epoch = completion.coordinator_epoch(),
      .attempt = ++attempts_,
      .is_repeated = delivery.is_repeated,
      .timeout_ms = static_cast<int32_t>(delivery.timeout.count())};
  Requests requests;
  delivery.misses_topics = false;
  std::shared_ptr<const TopicMetadata> topic;
  for (const TopicPartition& id : completion.unmarked()) {
    attempt(log_, [&] {
      if (!topic || topic->topic.name != id.topic) topic = metadata_.find(id.topic);
      if (!topic || !topic->topic.has_partition(id.partition)) {
        if (has_caught_up) return completion.note_marker(id);
        delivery.misses_topics = true;
      } else if (const PartitionRecord& record = topic->partition(id.partition); record.leader != no_broker) {
        add_partition(requests.try_emplace(record.leader, common).first->second.topics, id.topic,
                      WriteMarkersRequest::Partition{id.partition, record.epoch});
      }
    });
  }
  return requests;
}

void MarkerSender::end_round(const std::shared_ptr<Delivery>& delivery,
                             const std::vector<WriteMarkersResponse>& answers) {
  Completion& completion = *delivery->completion;
  KafkaError failure = KafkaError::leader_not_available;
  bool has_timed_out = false;
  for (const WriteMarkersResponse& answer : answers) {
    if (answer.error != KafkaError::none) failure = answer.error;
    for (const auto& [name, partitions] : answer.topics) {
      for (const auto& [number, error] : partitions) {
        needs_no_other_marker(error) ? completion.note_marker({name, number}) : void(failure = error);
        has_timed_out = has_timed_out || error == KafkaError::request_timed_out;
      }
    }
  }
  if (completion.has_all_markers()) return delivery->done();

  if (has_passed(delivery->complains_at)) {
    delivery->complains_at = deadline_after(10 * marker_complaint_interval);
    log_(fmt::format("the transaction of {} still lacks its marker in {}: {}", quote(delivery->id),
                     *completion.unmarked().begin(), describe(failure)));
  }
  delivery->is_repeated = true;
  if (has_timed_out) delivery->timeout = std::min(2 * delivery->timeout, longest_marker_timeout);
  delivery->pause = std::min(2 * delivery->pause, longest_marker_pause);
  queues_.requests.run_at(deadline_after(delivery->pause), [this, delivery] {
    if (!delivery->misses_topics) return begin_round(delivery, /*has_caught_up=*/false);
    store_.after_catch_up([this, delivery](bool has_caught_up) {
      queues_.requests.run([this, delivery, has_caught_up] { begin_round(delivery, has_caught_up); });
    });
  });
}

}  // namespace klog
