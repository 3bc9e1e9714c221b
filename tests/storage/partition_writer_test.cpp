#include <cerrno>

#include "libklog/format/envelope.h"
#include "libklog/storage/partition/log_bounds.h"
#include "tests/support/faults.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

using testing::ElementsAre;
using Loss = MemoryFileSystem::Loss;

std::vector<int64_t> segment_bases(FileSystem& fs) {
  std::vector<int64_t> bases;
  for (const Segment& segment : test_partition(fs).segments()) bases.push_back(segment.base.value);
  return bases;
}

void append_at(PartitionWriter& writer, int64_t time_ms) {
  std::string batch = make_batch({{.value = "v", .time_ms = time_ms}});
  writer.append(batch);
}

TEST(PartitionWriter, RollsBeforeASegmentWouldGrowTooLarge) {
  MemoryFileSystem fs;
  append_each(fs, Strings(5, "v"), {{"segment.bytes", std::to_string(2 * batch_of_values({"v"}).size())}});
  EXPECT_THAT(segment_bases(fs), ElementsAre(0, 2, 4));
}

TEST(PartitionWriter, RollsByTheAgeOfTheFirstBatchAlsoAfterReopening) {
  MemoryFileSystem fs;
  for (const int64_t time_ms : {1000, 1100, 1101, 500, 1201, 1202}) {
    PartitionWriter writer = open_writer(fs, {{"segment.ms", "100"}});
    append_at(writer, time_ms);
  }
  EXPECT_THAT(segment_bases(fs), ElementsAre(0, 2, 5));
}

TEST(PartitionWriter, IndexesAsKafkaDoes) {
  MemoryFileSystem fs;
  PartitionWriter writer = open_writer(fs, {{"index.interval.bytes", "100"}});
  for (const int64_t time_ms : {10, 30, 20, 20, 20, 40}) append_at(writer, time_ms);  // 69 bytes each.
  writer.take_turn().roll();
  ByteBuffer offsets;
  OffsetIndexEntry{Offset(2), FilePosition(138)}.encode(Offset(0), offsets);
  OffsetIndexEntry{Offset(4), FilePosition(276)}.encode(Offset(0), offsets);
  ByteBuffer times;
  TimeIndexEntry{from_epoch_ms(30), Offset(1)}.encode(Offset(0), times);
  TimeIndexEntry{from_epoch_ms(40), Offset(5)}.encode(Offset(0), times);
  EXPECT_EQ(fs.content(segment_path(0, suffix::offset_index)), offsets.view());
  EXPECT_EQ(fs.content(segment_path(0, suffix::time_index)), times.view());
}

TEST(PartitionWriter, TakesTurnsWithOthersAcrossRolls) {
  MemoryFileSystem fs;
  std::vector<std::jthread> threads;
  for (int number = 0; number < 4; ++number) {
    threads.emplace_back([&fs, number] {
      PartitionWriter writer = open_writer(fs, {{"segment.bytes", "500"}});
      for (int line = 0; line < 25; ++line) append(writer, {fmt::format("{}:{:02}", number, line)});
      writer.sync();
    });
  }
  threads.clear();
  fs.restart(Loss::unsynced);
  const Entries entries = read_all(fs);
  ASSERT_EQ(entries.size(), 100);
  EXPECT_EQ(entries.back().offset, 99);
  std::map<char, int> lines;
  for (const std::string& value : values_of(entries))
    EXPECT_EQ(std::stoi(value.substr(2)), lines[value[0]]++);
}

TEST(PartitionWriter, OpensWithoutReadingMoreThanTheLastBatchOrListingTheDirectory) {
  MemoryFileSystem fs;
  append_each(fs, Strings(300, std::string(1000, 'v')), {{"segment.bytes", "100000"}});
  const int64_t before = fs.log_bytes_read();
  fs.intercept([](const MemoryFileSystem::Call& call) { EXPECT_NE(call.name, "list"); });
  append_each(fs, {"one more"});
  EXPECT_EQ(find_log_end(test_partition(fs)).offset, Offset(301));
  EXPECT_LT(fs.log_bytes_read() - before, 20'000);
}

TEST(PartitionWriter, MovesATornTailAsideAndGoesOn) {
  MemoryFileSystem fs;
  append_each(fs, {"a"});
  const std::string good = fs.content(segment_path(0));
  const std::string torn = batch_of_values({"never finished"}, 1).substr(0, 70);
  fs.put(segment_path(0), good + torn);
  EXPECT_THAT(values_of(read_all(fs)), ElementsAre("a"));
  append_each(fs, {"b"});
  EXPECT_THAT(values_of(read_all(fs)), ElementsAre("a", "b"));
  EXPECT_EQ(fs.content(fmt::format("data/t-0/klog.aside.00000000000000000000.{}.1", good.size())), torn);
}

TEST(PartitionWriter, NeverCutsOffWhatWasSynced) {
  for (const size_t kept : {0, 69, 100}) {
    MemoryFileSystem fs;
    append_each(fs, {"a", "b"});
    const std::string cut = fs.content(segment_path(0)).substr(0, kept);
    fs.put(segment_path(0), cut);
    EXPECT_THAT([&] { append_each(fs, {"c"}); }, fails_with(ErrorCode::damaged, "klog-check --repair"));
    EXPECT_EQ(fs.content(segment_path(0)), cut);
  }
}

TEST(PartitionWriter, TakesBadBytesBeforeAGoodBatchForDamageWhenThereIsNoHint) {
  MemoryFileSystem fs;
  fs.put(segment_path(0), batch_of_values({"a"}) + std::string(30, '\0') + batch_of_values({"c"}, 2));
  EXPECT_THAT([&] { append_each(fs, {"d"}); }, fails_with(ErrorCode::damaged, "at byte 69"));
}

TEST(PartitionWriter, RebuildsTheHintAndIndexesThatAreJunk) {
  MemoryFileSystem clean;
  append_each(clean, {"a", "b", "c", "d"}, {{"index.interval.bytes", "0"}});
  for (const Path& junk : {Path("data/t-0/klog.hint"), segment_path(0, suffix::offset_index),
                           segment_path(0, suffix::time_index)}) {
    MemoryFileSystem fs;
    append_each(fs, {"a", "b", "c"}, {{"index.interval.bytes", "0"}});
    fs.put(junk, std::string(300, '\x5a'));
    fs.put("data/t-0/leader-epoch-checkpoint", "junk");
    EXPECT_THAT(values_of(read_all(fs, {.from = Offset(2)})), ElementsAre("c"));
    append_each(fs, {"d"});
    for (const std::string_view kind : {suffix::log, suffix::offset_index, suffix::time_index}) {
      EXPECT_EQ(fs.content(segment_path(0, kind)), clean.content(segment_path(0, kind))) << junk;
    }
  }
}

TEST(PartitionWriter, StopsAllWritersAfterAFailedSync) {
  MemoryFileSystem fs;
  PartitionWriter first = open_writer(fs);
  PartitionWriter second = open_writer(fs);
  append(first, {"a"});
  append(second, {"b"});
  fs.intercept([](const MemoryFileSystem::Call& call) {
    if (call.name == "sync" && call.path.extension() == ".log") fail_system(EIO, "sync", call.path);
  });
  EXPECT_THAT([&] { first.sync(); }, fails_with(ErrorCode::io));
  fs.intercept({});
  EXPECT_THAT([&] { second.sync(); }, fails_with(ErrorCode::damaged, "a sync has failed"));
  EXPECT_THAT([&] { append_each(fs, {"c"}); }, fails_with(ErrorCode::damaged, "a sync has failed"));
}

TEST(PartitionWriter, SharesOneSyncWithThoseWhoWroteBeforeIt) {
  MemoryFileSystem fs;
  PartitionWriter first = open_writer(fs);
  PartitionWriter second = open_writer(fs);
  append(first, {"a"});
  append(second, {"b"});
  int syncs = 0;
  fs.intercept([&](const MemoryFileSystem::Call& call) {
    if (call.name == "sync" && ++syncs == 1) append(first, {"during the sync"});
  });
  first.sync();
  second.sync();
  EXPECT_EQ(syncs, 1);
  const Partition partition = test_partition(fs);
  EXPECT_EQ(partition.hint(partition.state())->synced.next_offset, Offset(2));
}

TEST(PartitionWriter, RefusesFilesOfANewerVersion) {
  for (const auto& [name, mark] : {std::pair{"klog.hint", "KLGH"}, {"klog.state", "KLGS"}}) {
    MemoryFileSystem fs;
    append_each(fs, {"a"});
    fs.put(Path("data/t-0") / name, Envelope{mark, 2}.wrap("from the future"));
    EXPECT_THAT([&] { append_each(fs, {"b"}); }, fails_with(ErrorCode::unsupported, "newer klog"));
  }
}

/// Creates a topic, and appends across several rolls with a sync now and then.
class AppendsUnderFaults : public testing::Test {
 protected:
  static std::string value_at(int64_t offset) { return std::string(400, static_cast<char>('a' + offset)); }

  Scenario scenario() {
    return {[this](MemoryFileSystem&) { acknowledged = 0; }, [this](MemoryFileSystem& fs) { work(fs); },
            [this](MemoryFileSystem& fs) { check(fs); }};
  }

  void work(MemoryFileSystem& fs) {
    PartitionWriter writer = open_writer(fs, {{"segment.bytes", "2000"}, {"index.interval.bytes", "500"}});
    for (int64_t offset = 0; offset < 10; ++offset) {
      append(writer, {value_at(offset)});
      if (offset % 3 != 0) continue;
      writer.sync();
      acknowledged = offset + 1;
    }
  }

  void check(MemoryFileSystem& fs) const {
    PartitionReader reader(test_partition(fs));
    const Entries entries = drain(reader);
    ASSERT_GE(std::ssize(entries), acknowledged);
    for (int64_t offset = 0; offset < std::ssize(entries); ++offset)
      EXPECT_EQ(entries[offset], (Entry{offset, {}, value_at(offset)}));
    if (test_partition(fs).state().sync_failed) return;

    append_each(fs, {"after"});
    EXPECT_THAT(drain(reader), ElementsAre(Entry{std::ssize(entries), {}, "after"}));
  }

  int64_t acknowledged = 0;
};

TEST_F(AppendsUnderFaults, LoseNothingAcknowledgedInACrash) {
  EXPECT_GT(crash_at_every_call(scenario()), 60);
}

TEST_F(AppendsUnderFaults, LoseNothingAcknowledgedWhenACallFails) {
  EXPECT_GT(fail_every_call(scenario(), EIO), 150);
}

TEST_F(AppendsUnderFaults, SurviveAPowerCutDuringTheRecoveryFromAKill) {
  Scenario recovery = scenario();
  recovery.prepare = [&](MemoryFileSystem& fs) {
    work(fs);
    const auto log = fs.open(segment_path(8), OpenMode::write);
    log->write(FilePosition(log->info().size),
               batch_of_values({value_at(10)}, 10) + batch_of_values({value_at(11)}, 11).substr(0, 300));
  };
  recovery.work = [&](MemoryFileSystem& fs) {
    append_each(fs, {value_at(11)});
    acknowledged = 12;
  };
  EXPECT_GT(crash_at_every_call(recovery), 10);
}

}  // namespace
}  // namespace klog::test
