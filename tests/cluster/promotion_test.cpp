#include "libklog/cluster/follower/promotion.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "libklog/cluster/follower/replicate_lock.h"
#include "libklog/group/committed_offsets.h"
#include "libklog/group/offset_store.h"
#include "libklog/storage/topic/topic_editor.h"
#include "tests/support/checks.h"
#include "tests/support/faults.h"
#include "tests/support/replicas.h"

namespace klog::test {
namespace {

using testing::ElementsAre;

Node copy_in(FileSystem& fs) { return {fs, "data", /*in_cluster=*/false}; }

Promotion promote_all(FileSystem& fs) { return promote(fs, parse_as_directory("data"), ignore_notice); }

/// It ends at offset 2 in an open transaction of epoch 5, and the group g has committed 3.
void make_copy(MemoryFileSystem& fs) {
  std::string batches;
  for (std::string batch : {batch_of_values({"a"}, 0), in_transaction(batch_of_values({"open"}, 1), 7),
                            batch_of_values({"cut"}, 2)}) {
    BatchEditor(batch).set_leader_epoch(LeaderEpoch(5));
    batches += batch;
  }
  const auto replica = copy_in(fs).follow(0);
  replica->take({.end = Offset(3), .through = Offset(3)}, batches, {});
  TopicEditor({fs, "data"}).create(offsets_topic, {.partitions = 1});  // Each one more is read at each try.
  OffsetStore store({fs, "data"}, "g");
  store.commit({{{"t", 0}, {{Offset(3)}}}});
  store.sync();
  replica->take({.diverging = EpochEnd{LeaderEpoch(5), Offset(2)}}, "", {});
}

void expect_promoted(FileSystem& fs) {
  PartitionWriter writer = open_writer(fs);
  append(writer, {"new"});
  EXPECT_THAT(values_of(read_all(fs)), ElementsAre("a", "new"));
  EXPECT_GT(Batch(copy_in(fs).batches().back()).leader_epoch(), LeaderEpoch(5));
  EXPECT_LE(read_group_offsets({fs, "data"}, "g").at({"t", 0}).offset, Offset(2));
}

TEST(Promotion, RaisesTheEpochClampsOffsetsAndAbortsOpenTransactions) {
  MemoryFileSystem fs;
  make_copy(fs);
  const Promotion promotion = promote_all(fs);
  ASSERT_EQ(promotion.partitions.size(), 1);
  EXPECT_EQ(promotion.partitions[0].epoch, LeaderEpoch(6));
  EXPECT_EQ(promotion.partitions[0].aborted, 1);
  ASSERT_EQ(promotion.offsets.size(), 1);
  EXPECT_EQ(promotion.offsets[0].from, Offset(3));
  expect_promoted(fs);
  EXPECT_THAT([&] { promote_all(fs); }, fails_with(ErrorCode::not_found, "no copy"));
}

TEST(Promotion, CanBeRunAgainWhateverFails) {
  const Scenario scenario{.prepare = make_copy,
                          .work = promote_all,
                          .check =
                              [](auto& fs) {
                                const LogDirectory directory(fs, "data");
                                for (const TopicPartition& id :
                                     {TopicPartition{"t", 0},
                                      home_of_group(directory, directory.topic(offsets_topic), "g").id()}) {
                                  // Only a repair ends a failed sync, and until then nothing is promoted.
                                  if (!directory.partition(id).state().sync_failed) continue;
                                  EXPECT_EQ(test_partition(fs).state().role, Role::follower);
                                  return;
                                }
                                if (test_partition(fs).state().role == Role::follower) promote_all(fs);
                                expect_promoted(fs);
                              },
                          .stride = fault_stride};
  EXPECT_GT(crash_at_every_call(scenario), 10);
  EXPECT_GT(fail_every_call(scenario, EIO), 10);
}

TEST(Promotion, RefusesARunningReplicatorAndAClustersNode) {
  MemoryFileSystem fs;
  make_copy(fs);
  {
    const ReplicateLock lock({fs, "data"}, LockMode::shared);
    EXPECT_THAT([&] { promote_all(fs); }, fails_with(ErrorCode::busy, "klog-replicate is running"));
  }
  fs.put("data/klog.node", "");
  EXPECT_THAT([&] { promote_all(fs); }, fails_with(ErrorCode::not_permitted, "cluster's node"));
  EXPECT_EQ(test_partition(fs).state().role, Role::follower);
}

}  // namespace
}  // namespace klog::test
