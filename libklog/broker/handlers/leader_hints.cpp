#include "libklog/broker/handlers/leader_hints.h"

namespace klog {

std::optional<CurrentLeader> LeaderHints::leader_of(const TopicPartition& asked, bool is_by_id,
                                                    KafkaError error) const {
  std::optional<CurrentLeader> leader;
  best_effort("a client without a hint asks for metadata", [&] {
    const auto roster = cache_.roster();
    // There is nobody else to name, and a lone server's cache may wait for the disk.
    if (roster->brokers.size() < 2) return;
    const auto topic = is_by_id ? cache_.find_known_by_id(asked.topic) : cache_.find(asked.topic);
    if (!topic) return;
    const PartitionRecord& record = topic->partition(asked.partition);
    // A broker that has just said that it does not lead knows no better than its client.
    const bool is_outdated = record.leader == roster->self.id && error == KafkaError::not_leader_or_follower;
    if (roster->brokers.contains(record.leader) && !is_outdated)
      leader = CurrentLeader{record.leader, record.epoch};
  });
  return leader;
}

LeaderAddresses LeaderHints::addresses_of(const std::set<BrokerId>& brokers, const Peer& peer) const {
  LeaderAddresses addresses;
  for (const auto& [id, address] : cache_.roster()->addresses_for(peer.advertised)) {
    if (brokers.contains(id)) addresses.push_back({id, address.host, address.port});
  }
  return addresses;
}

}  // namespace klog
