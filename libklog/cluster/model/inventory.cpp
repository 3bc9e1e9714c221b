#include "libklog/cluster/model/inventory.h"

namespace klog {
namespace {

struct Holding {
  BrokerId broker;
  const Inventory::Topic* topic;
};

struct Copy {
  BrokerId broker;
  const Inventory::Replica* replica;
};

PartitionRecord recover_partition(std::vector<Copy> copies, BrokerId spare) {
  if (copies.empty()) return fresh_partition({spare}, {});
  LeaderEpoch newest;
  for (const Copy& copy : copies)
    newest = std::max({newest, copy.replica->epoch, copy.replica->reach.last_epoch});
  // The last leader has all that was committed, even if a longer log has records that were not.
  std::ranges::stable_sort(copies, std::greater(), [&](const Copy& copy) {
    const Inventory::Replica& replica = *copy.replica;
    return std::tuple(!replica.is_damaged, replica.was_leader && replica.epoch == newest, replica.reach);
  });
  PartitionRecord record{.epoch = newest + 1, .eligible = {copies.front().broker}};
  for (const Copy& copy : copies) record.replicas.push_back(copy.broker);
  return record;
}

OffsetRange loss_under(BrokerId leader, const std::vector<Copy>& copies) {
  OffsetRange lost;
  for (const auto& [broker, replica] : copies) {
    if (broker == leader) lost.start = replica->reach.end;
    lost.end = std::max(lost.end, replica->high_watermark);
  }
  return lost;
}

/// A broker that was away may have an earlier topic of the same name, or fewer partitions and older settings.
TopicRecord recover_topic(const std::vector<Holding>& holdings, RecoveryLosses* losses) {
  std::map<std::string, int> votes;
  for (const Holding& holding : holdings) ++votes[holding.topic->record.id];
  const auto freshness = [&](const Holding& holding) {
    LeaderEpoch newest;
    for (const Inventory::Replica& replica : holding.topic->replicas)
      newest = std::max(newest, replica.epoch);
    return std::tuple(votes[holding.topic->record.id], holding.topic->record.partitions.size(), newest);
  };
  TopicRecord topic = std::ranges::max(holdings, {}, freshness).topic->record;

  std::vector<std::vector<Copy>> copies(topic.partitions.size());
  for (const Holding& holding : holdings) {
    if (holding.topic->record.id != topic.id) continue;
    for (const Inventory::Replica& replica : holding.topic->replicas)
      copies.at(replica.partition).push_back({holding.broker, &replica});
  }
  for (size_t number = 0; number < copies.size(); ++number) {
    topic.partitions[number] = recover_partition(copies[number], holdings[number % holdings.size()].broker);
    const OffsetRange lost = loss_under(topic.partitions[number].replicas.front(), copies[number]);
    if (losses != nullptr && !lost.empty()) (*losses)[{topic.name, static_cast<int32_t>(number)}] = lost;
  }
  return topic;
}

}  // namespace

const Inventory::Replica* Inventory::find(const TopicPartition& id) const {
  for (const Topic& topic : topics) {
    if (topic.record.name != id.topic) continue;
    const auto found = std::ranges::find(topic.replicas, id.partition, &Replica::partition);
    if (found != topic.replicas.end()) return &*found;
  }
  return nullptr;
}

std::vector<TopicRecord> plan_recovery(const std::vector<Inventory>& inventories, RecoveryLosses* losses) {
  std::map<std::string, std::vector<Holding>> by_name;
  for (const Inventory& inventory : inventories) {
    for (const Inventory::Topic& topic : inventory.topics)
      by_name[topic.record.name].push_back({inventory.broker, &topic});
  }
  std::vector<TopicRecord> topics;
  topics.reserve(by_name.size());
  for (const auto& [name, holdings] : by_name) topics.push_back(recover_topic(holdings, losses));
  return topics;
}

}  // namespace klog
