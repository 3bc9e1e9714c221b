#include <gtest/gtest.h>

#include "libklog/storage/partition/doubtful_tail.h"
#include "libklog/storage/replica/replica_standing.h"
#include "tests/support/replicas.h"

// Damage to a replica that no CRC shows, or that looks like an interrupted write.

namespace klog::test {
namespace {

/// A replica with three synced batches, after a power cut that has left its hint behind the first.
class AfterAPowerCut {
 public:
  AfterAPowerCut() {
    node.write(3, "a", 1);
    const std::string hint = fs.content("data/t-0/klog.hint");
    batch_bytes = fs.content(segment_path(0)).size();
    node.write(3, "b", 2);
    fs.restart(MemoryFileSystem::Loss::unsynced);
    fs.put("data/t-0/klog.hint", hint);
  }

  ReplicaStanding::Kind standing() const { return inspect_replica(node.partition(), test_topic_id).kind; }

  MemoryFileSystem fs;
  Node node{fs, "data"};
  size_t batch_bytes = 0;
};

TEST(SilentDamage, BeyondTheHintMakesAReplicaUnsureWhoeverCutsItOff) {
  const size_t batch_bytes = AfterAPowerCut().batch_bytes;
  for (size_t position = batch_bytes; position < 3 * batch_bytes; ++position) {
    if (const size_t inside = position % batch_bytes;
        inside >= batch_layout::leader_epoch && inside < batch_layout::magic)
      continue;
    SCOPED_TRACE(position);
    AfterAPowerCut replica;
    flip_byte(replica.fs, segment_path(0), position);
    EXPECT_EQ(replica.standing(), ReplicaStanding::Kind::unsure);
    replica.node.follow(3);
    replica.fs.restart(MemoryFileSystem::Loss::unsynced);
    EXPECT_EQ(replica.node.entries().size(), position / batch_bytes);
    EXPECT_EQ(replica.standing(), ReplicaStanding::Kind::unsure);
    forget_doubt(replica.node.partition());
    EXPECT_EQ(replica.standing(), ReplicaStanding::Kind::intact);
  }
}

TEST(SilentDamage, IsNotSuspectedInABatchThatEndsEarlyOrInZeros) {
  for (const bool is_short : {true, false}) {
    AfterAPowerCut replica;
    const std::string whole = replica.fs.content(segment_path(0));
    replica.fs.put(segment_path(0),
                   is_short ? whole.substr(0, whole.size() - 3) : whole + std::string(90, '\0'));
    EXPECT_EQ(replica.standing(), ReplicaStanding::Kind::intact);
    replica.node.follow(3);
    EXPECT_EQ(replica.standing(), ReplicaStanding::Kind::intact);
  }
}

TEST(SilentDamage, ToALeaderEpochGoesNoFurther) {
  for (const int32_t epoch : {0, 3}) {
    MemoryFileSystem fs;
    const Node node(fs, "data");
    node.write(epoch, "a", 1);
    const std::string written = fs.content(segment_path(0));
    flip_byte(fs, segment_path(0), batch_layout::leader_epoch + 1);
    fs.remove("data/t-0/klog.hint");
    EXPECT_EQ(node.follow(epoch)->standing().position.last_epoch, LeaderEpoch(epoch));

    node.write(4, "b", 1);
    EXPECT_EQ(Batch(node.batches().back()).leader_epoch(), LeaderEpoch(4));
    const EpochHistory history = read_epoch_history(node.partition());
    EXPECT_EQ(history.last_epoch(), LeaderEpoch(4));
    std::string sent = node.batches().front();
    history.restore_epochs(sent);
    EXPECT_EQ(sent, written);
  }
}

}  // namespace
}  // namespace klog::test
