#include "libklog/metadata/model/election.h"

#include "libklog/base/error.h"

namespace klog {

std::optional<Election> plan_election(const TopicPartition& id, const PartitionRecord& record,
                                      std::optional<BrokerId> wanted,
                                      const std::map<BrokerId, Inventory>& inventories) {
  std::map<BrokerId, Inventory::Replica> heard;
  for (const BrokerId broker : record.replicas) {
    if (!inventories.contains(broker)) continue;
    const auto* replica = inventories.at(broker).find(id);
    heard[broker] = replica == nullptr ? Inventory::Replica() : *replica;
  }
  if (!wanted && record.leader == no_broker) {
    if (heard.empty())
      fail(ErrorCode::io, "no broker that has {} is up; they are {}", id, fmt::join(record.replicas, ", "));
    wanted = std::ranges::max_element(heard, {}, [](const auto& entry) {
               return std::pair(!entry.second.is_damaged, entry.second.reach);
             })->first;
  }
  Election election{wanted.value_or(record.replicas.front())};
  if (election.broker == record.leader || (!wanted && !has(record.in_sync, election.broker)))
    return std::nullopt;
  if (!has(record.replicas, election.broker))
    fail(ErrorCode::not_found, "broker {} has no replica of {}", election.broker, id);
  if (!heard.contains(election.broker))
    fail(ErrorCode::io, "broker {} is down, or does not answer", election.broker);
  if (heard[election.broker].is_damaged)
    fail(ErrorCode::damaged, "{} is damaged on broker {}; if no other has it, run klog-check --repair there",
         id, election.broker);

  election.needs_force = !record.is_candidate(election.broker);
  if (!election.needs_force) return election;
  election.lost = {heard[election.broker].reach.end, heard[election.broker].reach.end};
  for (const auto& [broker, replica] : heard)
    election.lost.end = std::max(election.lost.end, replica.reach.end);
  for (const BrokerId broker : record.holders()) {
    if (record.has_claim(broker) && !heard.contains(broker)) election.unheard.push_back(broker);
  }
  return election;
}

KafkaError elect_preferred(PartitionRecord& record, const BrokerIds& serving) {
  const BrokerId preferred = record.replicas.front();
  if (record.leader == preferred) return KafkaError::election_not_needed;
  if (!has(record.in_sync, preferred) || !has(serving, preferred))
    return KafkaError::preferred_leader_not_available;
  record.change([&] { record.elect(preferred); });
  return KafkaError::none;
}

KafkaError elect_unclean(PartitionRecord& record, const BrokerIds& serving) {
  if (record.leader != no_broker) return KafkaError::election_not_needed;
  BrokerIds up = record.holders();
  std::erase_if(up, [&](BrokerId broker) { return !has(serving, broker); });
  if (up.empty()) return KafkaError::eligible_leaders_not_available;
  const auto known_reach = [&](BrokerId broker) {
    for (const auto* logs : {&record.unsure, &record.witnesses}) {
      const auto found = std::ranges::find(*logs, broker, &PartitionRecord::Unsure::broker);
      if (found != logs->end() && found->reach != PartitionRecord::unheard) return found->reach;
    }
    return LogReach();
  };
  const BrokerId best = std::ranges::max(
      up, {}, [&](BrokerId broker) { return std::pair(record.is_candidate(broker), known_reach(broker)); });
  record.change([&] { record.is_candidate(best) ? record.elect(best) : record.elect_by_force(best); });
  return KafkaError::none;
}

}  // namespace klog
