#include "libklog/storage/partition/producer_table.h"

#include <gtest/gtest.h>

#include "libklog/format/local_producer.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

using namespace std::chrono_literals;
using enum ProducerTable::Verdict;

/// Each batch has two records.
class Producers : public testing::Test {
 protected:
  static std::string batch_of(ProducerFields producer, int64_t offset = 0) {
    std::string batch = batch_of_values({"a", "b"}, offset);
    BatchEditor editor(batch);
    editor.set_producer(producer);
    editor.seal();
    return batch;
  }

  void store(ProducerFields producer) {
    const std::string batch = batch_of(producer, std::exchange(end, end + 2));
    table.add(Batch(batch), now);
  }

  ProducerTable::Judgement judge(ProducerFields producer) const {
    const std::string batch = batch_of(producer);
    return table.judge(Batch(batch), now);
  }

  ProducerTable table;
  Timestamp now = from_epoch_ms(1'000'000);
  int64_t end = 100;
};

TEST_F(Producers, WritersOnAPathTakeNoRoom) {
  const ProducerFields writer{local_producer_id(0, 1 << 20), 0, 0};
  std::string batch = batch_of(writer);
  make_transactional(batch, writer);
  table.add(Batch(batch), now);
  EXPECT_TRUE(table.rows().empty());
}

TEST_F(Producers, TheLastFiveBatchesAreKnownWithTheirOffsets) {
  for (int32_t sequence = 0; sequence < 12; sequence += 2) store({7, 0, sequence});
  for (int32_t sequence = 2; sequence < 12; sequence += 2) {
    EXPECT_EQ(judge({7, 0, sequence}).verdict, duplicate);
    EXPECT_EQ(judge({7, 0, sequence}).base_offset, Offset(100 + sequence));
  }
  EXPECT_EQ(judge({7, 0, 0}).verdict, out_of_order);
  EXPECT_EQ(judge({7, 0, 11}).verdict, out_of_order);
  EXPECT_EQ(judge({7, 0, 12}).verdict, fresh);
  EXPECT_EQ(judge({7, 0, 14}).verdict, out_of_order);
}

TEST_F(Producers, GoOnWhereATruncationHasLeftThemAndAreToldOfNoBatchThatWasNeverStored) {
  store({7, 0, 1});
  table.truncate(Offset(100));
  table.truncate(Offset(90));
  table =
      ProducerTable::Snapshot::decode(ProducerTable::Snapshot{0, Offset(90), table}.encode()).value().table;
  std::string lone = batch_of_values({"never stored"}, 0);
  BatchEditor(lone).set_producer({7, 0, 0});
  EXPECT_EQ(table.judge(Batch(lone), now).verdict, out_of_order);
  EXPECT_EQ(judge({7, 0, 1}).verdict, fresh);
  EXPECT_EQ(judge({7, 0, 3}).verdict, out_of_order);
}

TEST_F(Producers, AreRememberedForADay) {
  store({7, 0, 0});
  now += 24h;
  EXPECT_EQ(judge({7, 0, 0}).base_offset, Offset(100));
  now += 1ms;
  EXPECT_EQ(judge({7, 0, 0}).verdict, fresh);
}

TEST_F(Producers, AnExpiredProducersNextSequenceIsAcceptedAndThenRemembered) {
  store({7, 0, 0});
  now += 25h;
  EXPECT_EQ(judge({7, 0, 2}).verdict, fresh);
  EXPECT_EQ(judge({7, 0, 40}).verdict, fresh);
  store({7, 0, 40});
  EXPECT_EQ(judge({7, 0, 40}).base_offset, Offset(102));
  EXPECT_EQ(judge({7, 0, 42}).verdict, fresh);
  EXPECT_EQ(judge({7, 0, 2}).verdict, out_of_order);
}

TEST_F(Producers, ANewEpochBeginsAtZeroAndFencesTheOld) {
  store({7, 0, 0});
  EXPECT_EQ(judge({7, 1, 2}).verdict, out_of_order);
  EXPECT_EQ(judge({7, 1, 0}).verdict, fresh);
  store({7, 1, 0});
  EXPECT_EQ(judge({7, 0, 2}).verdict, old_epoch);
  EXPECT_EQ(judge({7, 1, 0}).base_offset, Offset(102));
}

TEST_F(Producers, SequencesWrapAround) {
  store({7, 0, INT32_MAX});
  EXPECT_EQ(judge({7, 0, 1}).verdict, fresh);
  EXPECT_EQ(judge({7, 0, 0}).verdict, out_of_order);
}

TEST_F(Producers, ACrowdPushesOutOnlyThoseThatHaveBeenSilentLongest) {
  for (int64_t id = 0; id <= 10'000; ++id) store({id, 0, 0});
  EXPECT_LE(table.rows().size(), 10'000U);
  EXPECT_EQ(judge({0, 0, 2}).verdict, fresh);
  EXPECT_EQ(judge({0, 0, 0}).verdict, fresh);
  EXPECT_EQ(judge({2'000, 0, 0}).verdict, duplicate);
  EXPECT_EQ(judge({10'000, 0, 0}).verdict, duplicate);
}

TEST_F(Producers, ASnapshotKeepsBatchesAndTheirAgeAndIsRefusedWhenDamaged) {
  store({7, 3, 0});
  store({7, 3, 2});
  std::string file = ProducerTable::Snapshot{.end = Offset(end), .table = table}.encode();
  table = ProducerTable::Snapshot::decode(file).value().table;
  EXPECT_EQ(judge({7, 3, 0}).base_offset, Offset(100));
  EXPECT_EQ(judge({7, 3, 4}).verdict, fresh);
  now += 25h;
  EXPECT_EQ(judge({7, 3, 0}).verdict, fresh);
  file[file.size() / 2] ^= 1;
  EXPECT_FALSE(ProducerTable::Snapshot::decode(file));
}

}  // namespace
}  // namespace klog::test
