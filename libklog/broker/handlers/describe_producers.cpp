#include "libklog/broker/handlers/data_path.h"
#include "libklog/broker/handlers/pending_reply.h"

namespace klog {
namespace {

/// The request names no timeout.
constexpr Duration describe_producers_timeout = std::chrono::seconds(30);

DescribeProducersResponse::Producer described_producer(const ProducerSnapshotEntry& producer) {
  return {producer.producer_id,       producer.epoch,
          producer.last_sequence,     producer.timestamp,
          producer.coordinator_epoch, producer.open_transaction.value_or(Offset(-1))};
}

}  // namespace

void handle(DataPath& path, Call<DescribeProducersRequest> call) {
  using Answer = DescribeProducersResponse::Partition;
  const auto pending = std::make_shared<PendingReply<DescribeProducersRequest>>(std::move(call));
  // The error stays if a server that stops drops its work.
  pending->response.topics =
      answer_each(pending->call.request.topics, [](const std::string&, int32_t partition) {
        return Answer{partition, KafkaError::not_leader_or_follower};
      });

  LeaderFinder leaders(path);
  const Deadline deadline = deadline_after(describe_producers_timeout);
  for (auto& topic : pending->response.topics) {
    for (Answer& answer : topic.partitions) {
      const auto done = [pending, &answer](const Outcome& outcome, const ProducerSnapshot& producers) {
        outcome.write_to(answer);
        std::ranges::transform(producers, std::back_inserter(answer.producers), described_producer);
      };
      const Outcome asked = attempt(path.log, [&] {
        leaders.leader(topic.name, answer.partition)->describe_producers(deadline, done);
      });
      if (asked.error != KafkaError::none) asked.write_to(answer);
    }
  }
}

}  // namespace klog
