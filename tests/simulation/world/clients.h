#pragma once

#include "tests/simulation/world/world.h"

// The clients of a simulation. They speak Kafka's protocol, and check what they are told. Each one runs on
// the calling thread.

namespace klog::test {

/// Tells the clients when to end.
struct Workload {
  Deadline ends_at = no_deadline;  ///< Then a client finishes what it has begun, and checks it once more.
  /// How long a client may need for that in a cluster without faults.
  static constexpr Duration patience{30'000};

  bool has_ended() const { return has_passed(ends_at); }
  bool is_overdue() const { return ends_at != no_deadline && has_passed(ends_at + patience); }
};

void create_topic(World& world, const std::string& name, int32_t partitions);

/// Sends batches with acks=all, several at a time, and sends them again until they are acknowledged.
void run_producer(World& world, const Workload& workload, HostId host, Ledger& ledger);
/// Follows a partition, and now and then reads again what it has read.
void run_consumer(World& world, const Workload& workload, HostId host, Ledger& ledger);
/// Commits offsets for groups, and asks for those that it has committed.
void run_committer(World& world, const Workload& workload, HostId host);

/// Reads a whole partition from its leader. It throws a RetriableError if the leader does not answer.
NamedRecords consume_all(World& world, HostId leader, const TopicPartition& id);

/// As klog-cluster does. They return whether a broker has accepted the change.
bool request_election(World& world, const TopicPartition& id, BrokerId leader);
bool request_move(World& world, const TopicPartition& id, const BrokerIds& replicas);

}  // namespace klog::test
