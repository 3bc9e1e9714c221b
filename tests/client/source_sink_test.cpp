#include <cerrno>

#include "libklog/client/source/checkpoint_erasure.h"
#include "libklog/format/envelope.h"
#include "tests/client/shipping.h"
#include "tests/support/faults.h"

namespace klog::test {
namespace {

using Call = MemoryFileSystem::Call;
using Loss = MemoryFileSystem::Loss;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

const Path checkpoint_path = "data/t-0/klog.source.app";

/// Ships, and dies before the first call of this name on a path that ends so.
void ship_until(MemoryFileSystem& fs, std::string_view name, std::string_view ending,
                Loss loss = Loss::nothing, const Shipment& shipment = {}) {
  fs.intercept([&](const Call& call) {
    if (call.name == name && call.path.native().ends_with(ending)) throw Killed();
  });
  EXPECT_THROW(ship(fs, shipment), Killed);
  fs.restart(loss);
}

/// It writes to the checkpoint under the name that it had before its rename.
bool drops_round(FileSystem& fs, const Call& call) {
  return call.name == "write" && call.path.native().ends_with("source.app.tmp") && !fs.exists(call.path);
}

void start_with(MemoryFileSystem& fs, Bytes unshipped, const Shipment& shipment = {}) {
  fs.put(app_log, "k:0\n");
  ship(fs, shipment);
  fs.put(app_log, "k:0\n" + std::string(unshipped));
}

void delete_all_records(MemoryFileSystem& fs) {
  PartitionWriter writer = open_writer(fs);
  const Offset end = writer.sync_all();
  PartitionState state = writer.access().state();
  state.log_start = end;
  writer.access().store(state);
}

std::vector<std::pair<ProducerFields, int32_t>> producers_in(FileSystem& fs, int32_t partition) {
  std::vector<std::pair<ProducerFields, int32_t>> found;
  PartitionReader reader(LogDirectory(fs, "data").partition({"t", partition}));
  while (const auto fetched = reader.next())
    found.emplace_back(fetched->batch.producer(), *fetched->batch.record_count());
  return found;
}

void expect_unbroken_sequences(FileSystem& fs, int32_t partition) {
  int32_t next = 0;
  for (const auto& [producer, count] : producers_in(fs, partition)) {
    if (producer.id == -1) continue;
    EXPECT_GE(producer.id, int64_t{1} << 62);
    EXPECT_EQ(producer.epoch, 0);
    EXPECT_EQ(producer.base_sequence, std::exchange(next, next + count));
  }
}

TEST(ShippingFaults, LoseAndRepeatNothingInTheFirstRun) {
  try_every_fault({
      .prepare = [](auto& fs) { fs.put(app_log, "a\nb\n"); },
      .work = [](auto& fs) { ship(fs); },
      .check =
          [](auto& fs) {
            EXPECT_THAT(ship(fs), IsEmpty());
            EXPECT_THAT(shipped(fs), ElementsAre("a", "b"));
          },
  });
}

TEST(ShippingFaults, DoNoHarmThoughPartitionsFlagsAndOtherWritersChangeBeforeTheNextRun) {
  const Shipment keyed{
      .flags = {"-K", ":"}, .partitions = 2, .settings = {{"segment.bytes", "150"}}, .batch_bytes = 1};
  try_every_fault({
      .prepare = [&](auto& fs) { start_with(fs, "a:1\n\nb:2\nd:3\na:4\n", keyed); },
      .work = [&](auto& fs) { ship(fs, keyed); },
      .check =
          [](auto& fs) {
            TopicEditor(LogDirectory(fs, "data")).alter("t", {.partitions = 3});
            append_each(fs, {"1"});
            EXPECT_THAT(ship(fs, {.flags = {"-K", ":", "-H", "run=2"}}), IsEmpty());
            EXPECT_THAT(shipped(fs), UnorderedElementsAre("0", "1", "1", "2", "3", "4"));
            for (const int32_t partition : {0, 1, 2}) expect_unbroken_sequences(fs, partition);
          },
  });
}

TEST(ShippingFaults, DoNoHarmInTheRecoveryFromACrash) {
  const Shipment round_robin{.partitions = 2, .partitioning = Partitioning::round_robin};
  try_every_fault({
      .prepare =
          [&](auto& fs) {
            start_with(fs, "1\n2\n3\n", round_robin);
            ship_until(fs, "write", "t-1/00000000000000000000.log", Loss::nothing, round_robin);
          },
      .work = [](auto& fs) { ship(fs); },
      .check =
          [](auto& fs) {
            ship(fs);
            fs.restart(Loss::unsynced);
            EXPECT_THAT(shipped(fs), ElementsAre("k:0", "2", "1", "3"));
          },
  });
}

TEST(ShippingFaults, LeaveTheRestOfARotatedFileForTheNextRun) {
  const auto prepare = [](MemoryFileSystem& fs) {
    start_with(fs, "1\n2\n", {.partitions = 2});
    fs.rename(app_log, "logs/app.log.1");
    fs.put(app_log, "3\n");
  };
  const auto expect_all = [](MemoryFileSystem& fs) {
    EXPECT_THAT(shipped(fs), UnorderedElementsAre("k:0", "1", "2", "3"));
  };
  const auto finish = [&](MemoryFileSystem& fs) {
    ship(fs);
    expect_all(fs);
  };
  try_every_fault({prepare, [](auto& fs) { ship(fs); }, finish, expect_all});
}

TEST(SourceSink, APowerCutCannotLeaveTheFileShorterThanWhatWasStored) {
  MemoryFileSystem fs;
  start_with(fs, "");
  add(fs, app_log, "1\n");
  ship(fs);
  fs.restart(Loss::unsynced);
  add(fs, app_log, "2\n");
  EXPECT_THAT(ship(fs), IsEmpty());
  EXPECT_THAT(shipped(fs), ElementsAre("k:0", "1", "2"));
}

TEST(SourceSink, DoesNotBringBackRecordsThatWereDeletedAfterTheCrash) {
  MemoryFileSystem fs;
  start_with(fs, "1\n2\n");
  ship_until(fs, "sync", "00.log");
  append_each(fs, {"other"});
  delete_all_records(fs);
  EXPECT_THAT(ship(fs), IsEmpty());
  EXPECT_THAT(shipped(fs), IsEmpty());
}

TEST(SourceSink, DoesNotTakeAnotherWritersDeletedRecordsForItsOwn) {
  MemoryFileSystem fs;
  start_with(fs, "1\n2\n");
  ship_until(fs, "sync_directory", "t-0");
  append_each(fs, {"x", "y"});
  delete_all_records(fs);
  EXPECT_THAT(ship(fs), IsEmpty());
  EXPECT_THAT(shipped(fs), ElementsAre("1", "2"));
}

TEST(SourceSink, SaysSoWhenAPowerCutAndRetentionHaveLeftNoEvidence) {
  for (const bool has_other_writer : {false, true}) {
    MemoryFileSystem fs;
    start_with(fs, "1\n2\n");
    fs.intercept([&](const Call& call) {
      if (drops_round(fs, call)) throw Killed();
    });
    EXPECT_THROW(ship(fs), Killed);
    fs.restart(Loss::unsynced);
    if (has_other_writer) append_each(fs, {"x"});
    delete_all_records(fs);
    EXPECT_THAT(ship(fs),
                ElementsAre(HasSubstr(has_other_writer ? "may be repeated" : "may have been missed")));
    EXPECT_EQ(shipped(fs), has_other_writer ? Strings({"1", "2"}) : Strings());
  }
}

/// A batch that spans more offsets than a share's window.
void append_many_offsets(MemoryFileSystem& fs) {
  std::string batch = make_batch({{0, {}, "x"}, {200'000, {}, std::string(100'000, 'y')}});
  open_writer(fs).append(batch);
}

TEST(SourceSink, RecoveryDoesNotReadAllThatOthersWroteSinceTheCrash) {
  MemoryFileSystem fs;
  start_with(fs, "1\n");
  ship_until(fs, "sync_directory", "t-0");
  for (int count = 0; count < 50; ++count) append_many_offsets(fs);
  const int64_t before = fs.log_bytes_read();
  ship(fs);
  EXPECT_LT(fs.log_bytes_read() - before, 2 * mib);
  EXPECT_EQ(shipped(fs).back(), "1");
}

TEST(SourceSink, AnnouncesItsRoundAgainOnceOthersHaveTakenAHundredThousandOffsets) {
  const auto saves_beside = [](int64_t offsets) {
    MemoryFileSystem fs;
    start_with(fs, "1\n");
    int saves = 0;
    fs.intercept([&](const Call& call) {
      if (call.name != "rename" || saves++ > 0) return;
      std::string batch = make_batch({{0, {}, "x"}, {offsets - 1, {}, "y"}});
      open_writer(fs).append(batch);
    });
    ship(fs);
    EXPECT_EQ(shipped(fs), Strings({"k:0", "x", "y", "1"}));
    return saves;
  };
  EXPECT_EQ(saves_beside(99'999), saves_beside(2));
  EXPECT_EQ(saves_beside(100'000), saves_beside(2) + 1);
}

TEST(SourceSink, FindsItsBatchesThoughAnotherWriterRanFarAheadOfThem) {
  MemoryFileSystem fs;
  start_with(fs, "1\n");
  bool has_run = false;
  fs.intercept([&](const Call& call) {
    if (call.name == "rename" && !std::exchange(has_run, true)) append_many_offsets(fs);
    if (drops_round(fs, call)) throw Killed();
  });
  EXPECT_THROW(ship(fs), Killed);
  fs.restart(Loss::unsynced);
  ship(fs);
  EXPECT_EQ(std::ranges::count(shipped(fs), "1"), 1);
}

TEST(SourceSink, SequenceNumbersWrapAsInKafka) {
  MemoryFileSystem fs;
  start_with(fs, "1\n2\n3\n");
  const std::string content = fs.content(checkpoint_path);
  Bytes rest = content;
  SourceCheckpoint checkpoint = take_source_checkpoint(rest);
  EXPECT_THAT(rest, IsEmpty()) << "the round is still in the file";
  checkpoint.next_sequences[0] = INT32_MAX;
  fs.put(checkpoint_path, checkpoint.encode());
  ship(fs, {.batch_bytes = 1});
  const auto producers = producers_in(fs, 0);
  EXPECT_EQ(producers.at(1).first.base_sequence, INT32_MAX);
  EXPECT_EQ(producers.at(2).first.base_sequence, 0);
}

TEST(SourceSink, EachNameHasItsOwnPosition) {
  MemoryFileSystem fs;
  fs.put(app_log, "a\n");
  const Strings names{
      "a/b", "a_b", "../..", "журнал", "a.lock", "a", std::string(4000, 'x'), std::string(4001, 'x')};
  for (int pass = 0; pass < 2; ++pass) {
    for (const std::string& name : names) ship(fs, {.name = name});
  }
  EXPECT_EQ(shipped(fs).size(), names.size());
  for (const std::string& file : fs.names("data/t-0")) EXPECT_LE(file.size(), 255U);
}

TEST(SourceSink, APositionDiesWithItsTopic) {
  MemoryFileSystem fs;
  start_with(fs, "1\n");
  bool has_run = false;
  fs.intercept([&](const Call& call) {
    if (call.name != "sync" || call.path != app_log || std::exchange(has_run, true)) return;
    TopicEditor editor(LogDirectory(fs, "data"));
    editor.remove("t");
    editor.create("t", {});
  });
  EXPECT_THAT([&] { ship(fs); }, fails_with(ErrorCode::not_found, "deleted"));
  ship(fs);
  EXPECT_THAT(shipped(fs), ElementsAre("k:0", "1"));
}

TEST(SourceSink, TakesARoundWhoseCutWasTornForNone) {
  MemoryFileSystem fs;
  start_with(fs, "1\n");
  add(fs, checkpoint_path, std::string(300, '\0') + "the old round's end");
  EXPECT_THAT(ship(fs), IsEmpty());
  EXPECT_THAT(shipped(fs), ElementsAre("k:0", "1"));
}

TEST(ShippingFaults, DoNotKeepAnErasureFromAnInterruptedRound) {
  const Shipment keyed{.flags = {"-K", ":"}, .batch_bytes = 100};
  const auto erase = [](MemoryFileSystem& fs) {
    return erase_from_checkpoints(LogDirectory(fs, "data").partition({"t", 0}),
                                  {.now = {}, .erase = [](Bytes key) {
                                     return key == "bob" ? std::optional(ErasureBound()) : std::nullopt;
                                   }});
  };
  try_every_fault({
      .prepare =
          [&](auto& fs) {
            start_with(fs, "a:1\nbob:secret\na:2\nbob:secret, in a batch of its own\na:3\n", keyed);
            ship_until(fs, "write", "00.log", Loss::nothing, keyed);
          },
      .work =
          [&](auto& fs) {
            for (const std::string& place : erase(fs)) fail(ErrorCode::io, "{}", place);
          },
      .check =
          [&](auto& fs) {
            EXPECT_THAT(erase(fs), IsEmpty());
            for (const std::string& name : fs.names("data/t-0"))
              EXPECT_THAT(fs.content("data/t-0/" + name), testing::Not(HasSubstr("secret"))) << name;
            EXPECT_THAT(ship(fs, keyed), IsEmpty());
            EXPECT_THAT(shipped(fs), ElementsAre("0", "1", "2", "3"));
          },
  });
}

TEST(SourceSink, RefusesADamagedOrNewerCheckpoint) {
  MemoryFileSystem fs;
  start_with(fs, "1\n");
  flip_byte(fs, checkpoint_path, 20);
  EXPECT_THAT([&] { ship(fs); }, fails_with(ErrorCode::damaged, "klog.source.app"));
  fs.put(checkpoint_path, Envelope{"KLGI", 3}.wrap("new"));
  EXPECT_THAT([&] { ship(fs); }, fails_with(ErrorCode::unsupported, "newer klog"));
  EXPECT_THAT(shipped(fs), ElementsAre("k:0"));
}

}  // namespace
}  // namespace klog::test
