#include "libklog/broker/handlers/transaction_handlers.h"
#include "libklog/coordinator/transactions/transaction_coordinator.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {
namespace {

using AddedOutcomes = ByTopic<PartitionOutcome>;

std::set<TopicPartition> partitions_to_add(const ByTopic<int32_t>& topics) {
  std::set<TopicPartition> partitions;
  for (const auto& [name, numbers] : topics) {
    for (const int32_t number : numbers) partitions.insert({name, number});
  }
  return partitions;
}

AddedOutcomes same_outcome_for(const ByTopic<int32_t>& topics, KafkaError error) {
  return answer_each(topics,
                     [&](const std::string&, int32_t number) { return PartitionOutcome{number, error}; });
}

/// One bad partition fails the whole request.
std::optional<AddedOutcomes> refuse_bad_partitions(MetadataCache& cache, const Notify& log,
                                                   const ByTopic<int32_t>& topics) {
  bool has_bad = false;
  std::shared_ptr<const TopicMetadata> topic;
  AddedOutcomes outcomes = answer_each(topics, [&](const std::string& name, int32_t number) {
    KafkaError error = KafkaError::operation_not_attempted;
    // A client asks again after this error, as it should also if the topic could not be read.
    attempt(log, [&] {
      if (!topic || topic->topic.name != name) topic = cache.find(name);
    });
    if (!topic || topic->topic.name != name || !topic->topic.has_partition(number))
      error = KafkaError::unknown_topic_or_partition;
    if (is_coordinator_topic(name)) error = KafkaError::topic_authorization_failed;
    has_bad = has_bad || error != KafkaError::operation_not_attempted;
    return PartitionOutcome{number, error};
  });
  return has_bad ? std::optional(std::move(outcomes)) : std::nullopt;
}

/// Leaders ask for the partitions that their producers write to.
void add_for_leader(TransactionCoordinator& transactions, Call<AddPartitionsToTxnRequest> call) {
  using Answer = AddPartitionsToTxnResponse::Transaction;
  const auto ask = [&](const AddPartitionsToTxnRequest::Transaction& asked, auto answer) {
    const TransactionCaller caller{.id = asked.transactional_id,
                                   .producer = {asked.producer_id, asked.epoch},
                                   .protocol = TransactionProtocol::v2,
                                   .waits_for_markers = false};
    const Reply<> reply = [asked, answer](KafkaError error) {
      answer({asked.transactional_id, same_outcome_for(asked.topics, error)});
    };
    asked.verify_only ? transactions.verify(caller, partitions_to_add(asked.topics), reply)
                      : transactions.add(caller, partitions_to_add(asked.topics), reply);
  };
  const auto asked = std::exchange(call.request.transactions, {});
  gather<Answer>(asked, ask, [call = std::move(call)](std::vector<Answer> answers) {
    call.reply({.transactions = std::move(answers)});
  });
}

}  // namespace

void handle(TransactionCoordinator& transactions, MetadataCache& cache, const Notify& log,
            Call<AddPartitionsToTxnRequest> call) {
  if (call.version() >= AddPartitionsToTxnRequest::first_broker_version)
    return add_for_leader(transactions, std::move(call));
  const AddPartitionsToTxnRequest& request = call.request;
  if (auto refusals = refuse_bad_partitions(cache, log, request.topics))
    return call.reply({.topics = std::move(*refusals)});
  const TransactionCaller caller{request.transactional_id,
                                 {request.producer_id, request.epoch},
                                 TransactionProtocol::v1,
                                 call.peer().connected_at};
  std::set<TopicPartition> partitions = partitions_to_add(request.topics);
  transactions.add(caller, std::move(partitions), [call = std::move(call)](KafkaError error) {
    if (error == delayed_request) return;
    call.reply(
        {.topics = same_outcome_for(call.request.topics, with_fencing_since(2, call.version(), error))});
  });
}

}  // namespace klog
