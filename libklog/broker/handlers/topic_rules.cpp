#include "libklog/broker/handlers/topic_rules.h"

#include "libklog/format/offsets_topic.h"
#include "libklog/format/transaction_state.h"
#include "libklog/metadata/model/placement.h"

namespace klog {
namespace {

using enum KafkaError;

}  // namespace

TopicChange TopicRules::plan_creation(const std::string& name, TopicChange change,
                                      const Placements& placements, int64_t planned) const {
  if (!placements.empty()) change.replicas = static_cast<int16_t>(placements.front().size());
  std::optional<int64_t> replicas = change.replicas;
  if (!replicas && policy_.default_replicas > 0) replicas = policy_.default_replicas;
  refusing_with(invalid_topic, [&] { check_topic_name(name); });
  check_replicas(replicas, placements);
  if (replicas) change.replicas = static_cast<int16_t>(*replicas);
  if (name == offsets_topic) refuse(invalid_request, "the first consumer group creates {}", name);
  if (name == transaction_state_topic) refuse(invalid_request, "the first transaction creates {}", name);
  if (cache_.find(name)) refuse(topic_already_exists, "the topic {} already exists", name);
  store_.check_name_is_free(name);
  refusing_with(policy_violation, [&] { TopicEditor::check_takes_new_partitions(directory_, name); });
  refusing_with(invalid_partitions, [&] { TopicEditor::check(name, {.partitions = change.partitions}); });
  if (!change.partitions) change.partitions = directory_.default_partition_count();
  check_room_for(planned + *change.partitions);
  return change;
}

void TopicRules::check_growth(const std::string& name, int32_t count,
                              const std::optional<Placements>& placements) const {
  const auto topic = cache_.get(name);
  const int32_t present = topic->topic.partition_count();
  if (name == offsets_topic) refuse(invalid_request, "with more partitions, groups would lose their offsets");
  if (name == transaction_state_topic)
    refuse(invalid_request, "with more partitions, transactions would lose their decisions");
  if (count <= present || count > max_partitions) {
    refuse(invalid_partitions, "{} has {} partitions, and can only grow, to at most {}", name, present,
           max_partitions);
  }
  if (placements && std::ssize(*placements) != count - present)
    refuse(invalid_replica_assignment, "each new partition needs one assignment");
  check_replicas(std::ssize(topic->record->partitions[0].destination()), placements.value_or(Placements()));
  check_room_for(count - present);
}

/// Checks the placements, or if there are none, the count.
void TopicRules::check_replicas(std::optional<int64_t> count, const Placements& placements) const {
  const auto roster = cache_.roster();
  const int64_t replicas = count.value_or(usual_replica_count(roster->serving));
  store_.check_can_hold(replicas, placements);
  for (const BrokerIds& brokers : placements) check_placement(brokers, roster->serving);
  if (!placements.empty()) return;
  refusing_with(invalid_replication_factor, [&] { check_replica_count(replicas, roster->serving); });
}

void TopicRules::check_room_for(int64_t partitions) const {
  partitions += cache_.partition_count();
  if (partitions > policy_.max_partitions)
    refuse(policy_violation, "that would make {} partitions, and max.partitions is {}", partitions,
           policy_.max_partitions);
}

void check_placement(const BrokerIds& replicas, const BrokerIds& known) {
  if (replicas.empty() || std::ssize(replicas) > max_replicas)
    refuse(invalid_replica_assignment, "a partition has 1 to {} replicas", max_replicas);
  for (const BrokerId broker : replicas) {
    if (!has(known, broker)) refuse(invalid_replica_assignment, "broker {} is not up", broker);
    if (std::ranges::count(replicas, broker) > 1)
      refuse(invalid_replica_assignment, "broker {} is named twice", broker);
  }
}

}  // namespace klog
