#include "libklog/broker/handlers/transaction_handlers.h"
#include "libklog/coordinator/groups/group_coordinator.h"
#include "libklog/format/offsets_topic.h"
#include "libklog/group/offsets_log.h"
#include "libklog/metadata/store/metadata_store.h"

namespace klog {
namespace {

/// Clients act on other codes here than in the answers of the transaction coordinator.
KafkaError commit_error_for(int16_t version, KafkaError error) {
  constexpr int16_t first_abortable_version = 4;
  if (error == KafkaError::producer_fenced) return KafkaError::invalid_producer_epoch;
  if (error == KafkaError::concurrent_transactions) return KafkaError::coordinator_load_in_progress;
  if (error == KafkaError::transaction_abortable && version < first_abortable_version)
    return KafkaError::invalid_txn_state;
  return error;
}

using Leadership = std::optional<std::pair<BrokerId, LeaderEpoch>>;

Leadership coordinator_of(MetadataCache& cache, const std::string& group) {
  Leadership found;
  best_effort("the commit meets the same failure", [&] {
    const auto topic = cache.find(std::string(offsets_topic));
    if (!topic) return;
    const int32_t home = offsets_partition_of(group, count_of_homes(topic->topic));
    if (topic->topic.has_partition(home))
      found = {topic->partition(home).leader, topic->partition(home).epoch};
  });
  return found;
}

/// A coordinator that has been replaced unawares lacks the marker of the producer's last transaction, and
/// would make the producer give up the present one.
Reply<PartitionErrors> confirming_refusal(MetadataCache& cache, MetadataStore& store,
                                          const std::string& group, const Reply<PartitionErrors>& reply) {
  return [&cache, &store, group, reply, before = coordinator_of(cache, group)](
             KafkaError error, const PartitionErrors& errors) {
    if (error != KafkaError::invalid_txn_state) return reply(error, errors);
    store.confirm_leadership([=, &cache](bool is_confirmed) {
      reply(is_confirmed && coordinator_of(cache, group) == before ? error : KafkaError::not_coordinator,
            errors);
    });
  };
}

}  // namespace

void handle(GroupCoordinator& groups, TransactionMembership& membership, MetadataCache& cache,
            MetadataStore& store, Call<TxnOffsetCommitRequest> call) {
  const TxnOffsetCommitRequest& request = call.request;
  GroupOffsets offsets;
  for (const auto& [name, partitions] : request.topics) {
    for (const TxnOffsetCommitRequest::Partition& asked : partitions)
      offsets[{name, asked.partition}] = {{asked.offset, asked.leader_epoch, asked.metadata.value_or("")}};
  }
  const std::string group = request.group;
  const Caller caller{request.member_id, request.instance_id, request.generation};
  const CommittingProducer producer{
      &membership,
      {.transactional_id = request.transactional_id,
       .producer_id = request.producer_id,
       .epoch = request.epoch,
       .partition = {},
       .adds_partition = call.version() >= TxnOffsetCommitRequest::first_transaction_v2_version},
      call.peer().connected_at};
  const auto reply = [call = std::move(call)](KafkaError error, const PartitionErrors& errors) {
    if (error == delayed_request) return;
    const auto answer = [&](const std::string& topic, const auto& asked) {
      const auto found = errors.find({topic, asked.partition});
      return PartitionOutcome{
          asked.partition, found == errors.end() ? commit_error_for(call.version(), error) : found->second};
    };
    call.reply({.topics = answer_each(call.request.topics, answer)});
  };
  groups.commit_in_transaction(group, caller, producer, std::move(offsets),
                               confirming_refusal(cache, store, group, reply));
}

}  // namespace klog
