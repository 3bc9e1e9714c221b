#pragma once

#include "libklog/metadata/model/inventory.h"
#include "libklog/protocol/kafka_error.h"

namespace klog {

/// An election that an operator asks for, and what it would cost.
struct Election {
  BrokerId broker = no_broker;
  bool needs_force = false;  ///< The broker may lack acknowledged records.
  OffsetRange lost =
      {};  ///< With force: the offsets that the brokers which have answered hold, and `broker` lacks.
  BrokerIds unheard = {};  ///< Candidates that have not answered, and may hold more.
};

/// Plans to elect `wanted`. Without `wanted`, it chooses the preferred replica if that is in sync, or for a
/// partition without a leader the replica with the longest log. Returns nothing if there is nothing to do. It
/// is an Error if the chosen broker has no replica, has not answered, or has a damaged one.
std::optional<Election> plan_election(const TopicPartition& id, const PartitionRecord& record,
                                      std::optional<BrokerId> wanted,
                                      const std::map<BrokerId, Inventory>& inventories);

// The two elections of Kafka's ElectLeaders, among the `serving` brokers. Each changes the record if, and
// only if, it returns no error.

/// Elects the first replica, if that is in sync.
KafkaError elect_preferred(PartitionRecord& record, const BrokerIds& serving);
/// Gives a partition without a leader one, even if that loses records. It takes a candidate if there is one,
/// then the longest of the logs that are on record, and then the first replica that is up.
KafkaError elect_unclean(PartitionRecord& record, const BrokerIds& serving);

}  // namespace klog
