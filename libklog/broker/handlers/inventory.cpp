#include "libklog/broker/handlers/cluster_handlers.h"
#include "libklog/broker/node/cluster_node.h"
#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/replica/replica_standing.h"

namespace klog {
namespace {

std::optional<Inventory::Replica> look_at(const Partition& partition, const std::string& topic_id) {
  using Kind = ReplicaStanding::Kind;
  const ReplicaStanding standing = inspect_replica(partition, topic_id);
  if (standing.kind == Kind::absent || standing.kind == Kind::foreign) return std::nullopt;
  Inventory::Replica replica{.partition = partition.id().partition,
                             .is_damaged = standing.kind == Kind::damaged,
                             .reach = {standing.last_epoch, standing.end}};
  unless_error(ErrorCode::damaged, [&] {
    const PartitionState state = partition.state();
    replica.was_leader = state.role == Role::leader;
    replica.epoch = state.leader_epoch;
    replica.start = find_log_start(partition);
    replica.high_watermark = partition.committed_below(state);
  });
  return replica;
}

Inventory::Topic look_at(const LogDirectory& directory, const Topic& topic) {
  Inventory::Topic found{
      {topic.name, topic.id, topic.settings, std::vector<PartitionRecord>(topic.partitions.size())}};
  for (const int32_t number : topic.partitions) {
    if (const auto replica = look_at(directory.partition({topic.name, number}), topic.id))
      found.replicas.push_back(*replica);
  }
  return found;
}

}  // namespace

InventoryResponse handle(Broker& broker, const Call<InventoryRequest>& /*call*/) {
  InventoryResponse response;
  attempt(broker.log, [&] {
    Keeper& keeper = node_of(broker).keeper();
    Inventory& inventory = response.inventory;
    // Only once it has resigned do its logs stand still.
    inventory.awaits_recovery =
        keeper.member().standing().awaits_recovery && keeper.replicas().all_led().empty();
    inventory.broker = broker.config.node_id;
    const NodeFile node = NodeFile::read(broker.directory).value_or(NodeFile());
    inventory.cluster_id = node.cluster_id;
    for (const auto& [id, url] : node.urls) inventory.peers.push_back({.id = id, .urls = {url}});
    for (const std::string& name : broker.directory.topic_names()) {
      if (const auto topic = broker.directory.find_topic(name); topic && topic->has_policy)
        inventory.topics.push_back(look_at(broker.directory, *topic));
    }
  }).write_to(response);
  return response;
}

}  // namespace klog
