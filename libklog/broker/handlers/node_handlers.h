#pragma once

#include <functional>
#include <set>

#include "libklog/broker/handlers/call.h"
#include "libklog/metadata/admin/messages.h"
#include "libklog/metadata/store/metadata_cache.h"
#include "libklog/metadata/store/metadata_store.h"
#include "libklog/protocol/messages/alter_partition_reassignments.h"
#include "libklog/protocol/messages/alter_replica_log_dirs.h"
#include "libklog/protocol/messages/describe_cluster.h"
#include "libklog/protocol/messages/describe_log_dirs.h"
#include "libklog/protocol/messages/elect_leaders.h"
#include "libklog/protocol/messages/find_coordinator.h"
#include "libklog/protocol/messages/list_partition_reassignments.h"

// The requests about brokers, and about which of them hold and lead the partitions.

namespace klog {

class ReplicaManager;

DescribeClusterResponse handle(MetadataCache& cache, const Call<DescribeClusterRequest>& call);
DescribeLogDirsResponse handle(const LogDirectory& directory, MetadataCache& cache, const Notify& log,
                               const Call<DescribeLogDirsRequest>& call);
AlterReplicaLogDirsResponse handle(const LogDirectory& directory, MetadataCache& cache, const Notify& log,
                                   const Call<AlterReplicaLogDirsRequest>& call);
AlterPartitionReassignmentsResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                                           const Call<AlterPartitionReassignmentsRequest>& call);
ElectLeadersResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                            const Call<ElectLeadersRequest>& call);
FindCoordinatorResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                               const Call<FindCoordinatorRequest>& call);
ListPartitionReassignmentsResponse handle(MetadataCache& cache,
                                          const Call<ListPartitionReassignmentsRequest>& call);

// klog-cluster's requests.
ClusterStateResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                            const Call<ClusterStateRequest>& call);
OutcomeResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                       const Call<MovePartitionsRequest>& call);
OutcomeResponse handle(MetadataCache& cache, MetadataStore& store, const Notify& log,
                       const Call<ElectRequest>& call);
InventoryResponse handle(ReplicaManager& replicas, const Notify& log, const Call<InventoryRequest>& call);
OutcomeResponse handle(ReplicaManager& replicas, const Notify& log, const Call<RecoverRequest>& call);

/// The log directory's path, as log.dirs and the requests about log directories have it.
std::string path_for_clients(const LogDirectory& directory);

/// The partitions that a request lists. A request without a list asks for all.
class PartitionFilter {
 public:
  explicit PartitionFilter(const std::optional<ByTopic<int32_t>>& topics) : takes_all_(!topics) {
    for (const auto& [name, partitions] : topics.value_or(ByTopic<int32_t>())) {
      for (const int32_t number : partitions) listed_.insert({name, number});
    }
  }

  bool operator()(const TopicPartition& id) const { return takes_all_ || listed_.contains(id); }

  /// The names of the listed topics, sorted. It calls `all_topics` only for a request without a list.
  std::vector<std::string> topics(const std::function<std::vector<std::string>()>& all_topics) const {
    if (takes_all_) return all_topics();
    std::vector<std::string> names;
    for (const TopicPartition& id : listed_) {
      if (names.empty() || names.back() != id.topic) names.push_back(id.topic);
    }
    return names;
  }

 private:
  bool takes_all_;
  std::set<TopicPartition> listed_;
};

/// Fills in the brokers of a response to Metadata or DescribeCluster, at the addresses that suit the peer.
template <typename Response>
Response describe_brokers(const BrokerRoster& roster, const Peer& peer) {
  Response response;
  response.cluster_id = roster.cluster_id;
  // Clients send their changes to the controller. Any broker takes them, so they need not wait for an
  // election.
  response.controller = roster.self.id;
  for (const auto& [id, address] : roster.addresses_for(peer.advertised)) {
    response.brokers.push_back({id, address.host, address.port});
    if (id == roster.controller) response.controller = id;
  }
  return response;
}

}  // namespace klog
