#include "libklog/replication/mirror/mirror.h"

#include "libklog/client/group_admin.h"
#include "libklog/group/committed_offsets.h"
#include "libklog/replication/mirror/batch_forwarder.h"
#include "libklog/replication/mirror/verification.h"
#include "tests/support/faults.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

/// Mirrors data/t to data/out once, and throws its first problem.
void mirror_once(FileSystem& fs, MirrorOptions options = {}) {
  options.once = true;
  MirrorContext context(fs, parse_as_topic("data/t"), parse_as_topic("data/out"), options);
  CopyMeter meter;
  run_mirror(context, meter);
  if (const std::vector<Error> problems = context.problems(); !problems.empty())
    throw Error(problems.front());
}

int64_t verify_once(FileSystem& fs) {
  MirrorContext context(fs, parse_as_topic("data/t"), parse_as_topic("data/out"), {.once = true});
  CopyMeter meter;
  return verify_mirror(context, meter);
}

Strings mirrored_values(FileSystem& fs, Offset from = {}) {
  return values_of(read_all(fs, {.from = from}, "data/out"));
}

void commit_in_source(FileSystem& fs, const std::string& group, Offset offset) {
  const auto plan = [&](const Positions& /*committed*/) {
    return Positions{{TopicPartition{"t", 0}, offset}};
  };
  make_group_admin(fs, parse_as_topic("data/t"), ignore_notice)->alter(group, plan);
}

Offset translated_commit(FileSystem& fs, const std::string& group) {
  return make_group_admin(fs, parse_as_topic("data/out"), ignore_notice)->committed(group).at({"out", 0});
}

void append_transaction(FileSystem& fs, const Strings& values, int64_t producer, ControlType outcome) {
  PartitionWriter writer = open_writer(fs);
  std::string batch = in_transaction(batch_of_values(values), producer);
  writer.append(batch);
  writer.lock_for_write().append_marker({producer, 0, outcome});
  writer.sync();
}

TEST(MirrorFaults, CopyEachRecordOnceAndTranslateTheGroup) {
  const auto copy = [](MemoryFileSystem& fs) { mirror_once(fs, {.groups = true}); };
  try_every_fault({.prepare =
                       [](MemoryFileSystem& fs) {
                         append_each(fs, {"a"});
                         mirror_once(fs);
                         append_each(fs, {"b", "c"});
                         commit_in_source(fs, "g", Offset(2));
                       },
                   .work = copy,
                   .check =
                       [&](MemoryFileSystem& fs) {
                         copy(fs);
                         EXPECT_EQ(mirrored_values(fs), (Strings{"a", "b", "c"}));
                         EXPECT_EQ(mirrored_values(fs, translated_commit(fs, "g")), Strings{"c"});
                       }});
}

TEST(Mirror, TranslatesEveryOffsetAcrossMarkersAbortedRecordsAndPages) {
  constexpr int64_t transactions = 120;
  MemoryFileSystem fs;
  for (int64_t number = 0; number < transactions; ++number) {
    append_transaction(fs, {fmt::to_string(number)}, number + 1,
                       number % 5 == 1 ? ControlType::abort : ControlType::commit);
    if (number == 100) mirror_once(fs);
  }
  const std::vector<int64_t> offsets{0, 1, 2, 3, 4, 99, 200, 201, 202, 239, 240};
  for (const int64_t offset : offsets) commit_in_source(fs, fmt::to_string(offset), Offset(offset));
  mirror_once(fs, {.groups = true});
  for (const int64_t offset : offsets) {
    EXPECT_EQ(mirrored_values(fs, translated_commit(fs, fmt::to_string(offset))),
              values_of(read_all(fs, {.from = Offset(offset)})))
        << offset;
  }
  EXPECT_EQ(verify_once(fs), transactions / 5 * 4);
}

TEST(Mirror, LeavesThePagesOfItsMapInTheDestinationAndDeletesThemWithTheRecords) {
  MemoryFileSystem fs;
  const auto append_with_gaps = [&](int64_t first) {
    for (int64_t number = first; number < first + 70; ++number)
      append_transaction(fs, {fmt::to_string(number)}, 1, ControlType::commit);
    mirror_once(fs);
  };
  const auto pages_in_log = [&] {
    PositionReader all(fs, parse_as_topic("data/out"), "klog-mirror#", -1);
    all.catch_up();
    return all.table().keys_from("").size();
  };
  append_with_gaps(0);
  append_with_gaps(70);
  EXPECT_EQ(pages_in_log(), 2U);
  MirrorSide side(fs, parse_as_topic("data/out"), {});
  side.catch_up_on_positions();
  EXPECT_EQ(side.positions().table().keys_from("").size(), 1U);

  make_admin(fs, parse_as_topic("data/out"), ignore_notice)->trim({"out", 0}, Offset(101));
  commit_in_source(fs, "g", Offset(2 * 138));
  mirror_once(fs, {.groups = true});
  EXPECT_EQ(pages_in_log(), 1U);
  EXPECT_EQ(mirrored_values(fs, translated_commit(fs, "g")), (Strings{"138", "139"}));
}

TEST(Mirror, CopiesTheMetadataOfACommit) {
  MemoryFileSystem fs;
  append_each(fs, {"a", "b"});
  const TopicPartition id{"t", 0};
  make_group_admin(fs, parse_as_topic("data/t"), ignore_notice)
      ->alter_with_metadata("g", [&](const Positions& /*committed*/) { return Positions{{id, Offset(1)}}; },
                            {{id, "stream time"}});
  mirror_once(fs, {.groups = true});
  EXPECT_EQ(read_group_offsets(LogDirectory(fs, "data"), "g").at({"out", 0}).metadata, "stream time");
}

TEST(Mirror, StopsWithinABatchAtUntilAndGoesOnFromThere) {
  MemoryFileSystem fs;
  std::string batch = make_batch({{.value = "a", .time_ms = 1000},
                                  {.value = "b", .time_ms = 2000},
                                  {.value = "c", .time_ms = 3000},
                                  {.value = "late", .time_ms = 1500}},
                                 Codec::lz4);
  open_writer(fs).append(batch);
  mirror_once(fs, {.since = from_epoch_ms(2000), .until = from_epoch_ms(3000)});
  EXPECT_EQ(mirrored_values(fs), Strings{"b"});
  mirror_once(fs);
  EXPECT_EQ(mirrored_values(fs), (Strings{"b", "c", "late"}));
  EXPECT_THAT([&] { mirror_once(fs, {.since = from_epoch_ms(1000)}); },
              fails_with(ErrorCode::condition_failed, "--name"));
}

/// What a forwarder makes of one batch in data/t, as batches.
Strings forwarded(const std::string& batch, BatchForwarder::Sent& sent, const Properties& settings = {}) {
  MemoryFileSystem fs;
  const auto sink = make_batch_sink(fs, parse_as_topic("data/t"), {.new_topic = {.set = settings}});
  BatchForwarder forwarder(*sink, std::nullopt);
  forwarder.choose({Batch(batch), Offset(0)});
  forwarder.write(0, sent);
  forwarder.flush(0);
  Strings batches;
  PartitionReader reader(test_partition(fs));
  while (const auto fetched = reader.next()) batches.emplace_back(fetched->batch.bytes());
  return batches;
}

TEST(BatchForwarder, ClosesTheGapsOfCompactionAndKeepsTheCodec) {
  BatchForwarder::Sent sent;
  const Strings batches =
      forwarded(make_batch({{5, "k", "a"}, {6, "l", std::nullopt}, {9, "m", ""}}, Codec::zstd), sent);
  ASSERT_EQ(batches.size(), 1U);
  EXPECT_EQ(Batch(batches[0]).codec(), Codec::zstd);
  EXPECT_EQ(decode(batches[0]), (Entries{{0, "k", "a"}, {1, "l", std::nullopt}, {2, "m", ""}}));
  EXPECT_THAT(sent,
              testing::ElementsAre(OffsetRange{Offset(5), Offset(7)}, OffsetRange{Offset(9), Offset(10)}));
}

TEST(BatchForwarder, UpgradesAnOldMessage) {
  BatchForwarder::Sent sent;
  const Strings batches = forwarded(make_message(1, {7, "k", "v", 1234}), sent);
  ASSERT_EQ(batches.size(), 1U);
  EXPECT_FALSE(Batch(batches[0]).is_legacy());
  EXPECT_EQ(decode(batches[0]), (Entries{{0, "k", "v", 1234}}));
}

TEST(BatchForwarder, SplitsABatchThatIsTooLargeAndRefusesSuchARecord) {
  const Properties small{{"max.message.bytes", "300"}};
  BatchForwarder::Sent sent;
  EXPECT_EQ(forwarded(batch_of_values(Strings(3, std::string(200, 'x'))), sent, small).size(), 3U);
  EXPECT_THAT([&] { forwarded(batch_of_values({std::string(400, 'x')}), sent, small); },
              fails_with(ErrorCode::too_large, "max.message.bytes"));
}

}  // namespace
}  // namespace klog::test
