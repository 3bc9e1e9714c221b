// The elections and reassignments that Kafka's tools ask for.

#include <gtest/gtest.h>

#include "libklog/metadata/model/election.h"
#include "libklog/metadata/model/placement.h"

namespace klog {
namespace {

TEST(RequestedElection, ThePreferredReplicaLeadsOnlyIfItIsInSyncAndUp) {
  PartitionRecord record{.replicas = {1, 2}, .leader = 2, .in_sync = {2}};
  EXPECT_EQ(elect_preferred(record, {1, 2}), KafkaError::preferred_leader_not_available);
  record.in_sync = {1, 2};
  EXPECT_EQ(elect_preferred(record, {2}), KafkaError::preferred_leader_not_available);
  EXPECT_EQ(record.revision, 0);
  EXPECT_EQ(elect_preferred(record, {1, 2}), KafkaError::none);
  EXPECT_EQ(elect_preferred(record, {1, 2}), KafkaError::election_not_needed);
  EXPECT_EQ(record.leader, 1);
  EXPECT_EQ(record.epoch, LeaderEpoch(1));
}

TEST(RequestedElection, AnUncleanOneLosesAsLittleAsTheRecordCanTell) {
  PartitionRecord offline{.replicas = {1, 2, 3, 4, 5}, .eligible = {5}};
  offline.unsure.push_back({3, {LeaderEpoch(1), Offset(10)}});
  offline.unsure.push_back({4, {LeaderEpoch(1), Offset(20)}});
  const auto leader_among = [&](const BrokerIds& serving) {
    PartitionRecord record = offline;
    EXPECT_EQ(elect_unclean(record, serving), KafkaError::none);
    EXPECT_EQ(elect_unclean(record, serving), KafkaError::election_not_needed);
    EXPECT_EQ(record.in_sync, BrokerIds{record.leader});
    EXPECT_TRUE(record.eligible.empty());
    return record.leader;
  };
  EXPECT_EQ(leader_among({1, 2, 3, 4, 5}), 5);
  EXPECT_EQ(leader_among({1, 2, 3, 4}), 4);
  EXPECT_EQ(leader_among({2, 1}), 1);
  EXPECT_EQ(elect_unclean(offline, {9}), KafkaError::eligible_leaders_not_available);
}

TEST(RequestedReassignment, AnotherOrderHoldsAtOnceAndOtherBrokersTakeAMove) {
  PartitionRecord record{.replicas = {1, 2}, .leader = 1, .in_sync = {1}, .wanted_replicas = 3};
  EXPECT_TRUE(assign_replicas(record, {2, 1}, 0));
  EXPECT_EQ(record.replicas, (BrokerIds{2, 1}));
  EXPECT_TRUE(record.target.empty());
  EXPECT_FALSE(record.wanted_replicas);
  EXPECT_FALSE(assign_replicas(record, {2, 1}, 0));

  EXPECT_TRUE(assign_replicas(record, {3, 1}, 100));
  EXPECT_EQ(record.replicas, (BrokerIds{2, 1}));
  EXPECT_EQ(record.target, (BrokerIds{3, 1}));
  EXPECT_EQ(record.throttle, 100);
}

}  // namespace
}  // namespace klog
