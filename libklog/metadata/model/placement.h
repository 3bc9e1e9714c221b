#pragma once

#include "libklog/metadata/model/cluster_view.h"

// Which brokers should hold which partitions. Pure plans: a partition that is moving counts where it is
// going.

namespace klog {

/// The number of replicas that a topic wants if nobody has chosen one.
constexpr int32_t usual_replicas = 3;

/// More replicas than `serving` brokers is an ErrorCode::invalid_argument.
void check_replica_count(int64_t replicas, const BrokerIds& serving);

/// The replicas of `count` new partitions. Each goes to the serving brokers that hold fewest, and is led by
/// the one that leads fewest.
std::vector<BrokerIds> place_partitions(const ClusterView& view, int32_t count, int32_t replicas);

struct Move {
  TopicPartition id;
  BrokerIds from;
  BrokerIds to;
};

/// Few moves after which the serving brokers hold, and prefer to lead, about as many partitions each.
std::vector<Move> plan_rebalance(const ClusterView& view);

/// Takes every partition off `broker`. With nowhere to put a replica, it is dropped if the controller has
/// added it, and is otherwise an ErrorCode::condition_failed.
std::vector<Move> plan_drain(const ClusterView& view, BrokerId broker);

/// Gives each partition of `topic` so many replicas, keeping those that it has as far as they go.
std::vector<Move> plan_replica_count(const ClusterView& view, const TopicRecord& topic, int32_t replicas);

/// Begins to move a partition to `to`, in place of any move that is under way. Returns whether that is a
/// change.
bool begin_move(PartitionRecord& record, const BrokerIds& to, int64_t throttle);

/// Like begin_move(), for replicas that an operator has chosen: the partition stops growing by itself. Only
/// another order of the same replicas holds at once, whether they are in sync or not.
bool assign_replicas(PartitionRecord& record, const BrokerIds& to, int64_t throttle);

/// Adds brokers to the partitions that `delta` touches and that have fewer replicas than they want. It takes
/// only members of the cluster that can follow a leader now.
std::vector<Move> plan_missing_replicas(const ClusterView& view, const MetadataDelta& delta);

/// Nobody chooses the replicas of __consumer_offsets or __transaction_state, so each wants `usual_replicas`
/// however it has come into the cluster. Any other topic is left as it is.
void let_offsets_topic_grow(TopicRecord& topic);

}  // namespace klog
