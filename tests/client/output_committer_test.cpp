#include "libklog/client/output/output_committer.h"

#include "libklog/format/envelope.h"
#include "libklog/storage/topic/topic_editor.h"
#include "tests/support/faults.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

/// A member of the group g that copies data/t-0, whose values are their offsets, to `outputs` in turn.
class CopyingMember {
 public:
  CopyingMember(FileSystem& fs, const Strings& outputs)
      : fs_(fs), committer_(fs, parse_target(fs, "data/t"), {.group = "g"}), outputs_(outputs.size()) {
    for (const std::string& output : outputs) committer_.add_destination(parse_target(fs, output), {});
    member_ = make_group_consumer(fs, {parse_target(fs, "data/t")}, {},
                                  {.name = "g", .commits_in_transactions = true});
    const Cursor& cursor = *member_->poll({Deadline()}).added.at(0);
    position_ = committer_.claim(*member_, cursor.id(), cursor.position()).value();
  }

  /// Copies the records below `end` with one call.
  void copy_below(Offset end) {
    std::map<TopicPartition, OutputCommitter::Progress> all;
    OutputCommitter::Progress& progress = all[{"t", 0}];
    for (; position_ < end; position_ = position_ + 1) {
      StagedBatches batches;
      batches.add(0, batch_of_values({fmt::to_string(position_.value)}));
      progress.steps.push_back(
          {position_.value % outputs_, std::move(batches), position_ + 1, fingerprint_at(position_)});
    }
    progress.next = position_;
    EXPECT_THAT(committer_.commit(*member_, all), testing::IsEmpty());
  }

 private:
  uint64_t fingerprint_at(Offset offset) const {
    PartitionReader reader(test_partition(fs_));
    reader.seek(offset);
    RecordDecoder decoder;
    decoder.open(reader.next().value().batch);
    Record record;
    EXPECT_TRUE(decoder.next(record) && record.offset == offset);
    return fingerprint_of(record);
  }

  FileSystem& fs_;
  OutputCommitter committer_;
  size_t outputs_;
  std::unique_ptr<GroupConsumer> member_;
  Offset position_;
};

void prepare_copying(MemoryFileSystem& fs, const Strings& outputs) {
  append_each(fs, {"0", "1", "2"});
  for (const std::string& output : outputs) {
    const Target target = parse_as_topic(output);
    TopicEditor(LogDirectory(fs, target.log_directory)).create(target.topic, {});
  }
}

void expect_each_once_after_any_fault(const Strings& outputs, const std::vector<Strings>& expected) {
  const auto copy = [&](MemoryFileSystem& fs) { CopyingMember(fs, outputs).copy_below(Offset(3)); };
  try_every_fault({.prepare =
                       [&](MemoryFileSystem& fs) {
                         prepare_copying(fs, outputs);
                         CopyingMember(fs, outputs).copy_below(Offset(1));
                       },
                   .work = copy,
                   .check =
                       [&](MemoryFileSystem& fs) {
                         copy(fs);
                         for (size_t i = 0; i < outputs.size(); ++i)
                           EXPECT_EQ(values_of(read_all(fs, {}, outputs[i])), expected[i]);
                       },
                   .second_crash_stride = 200});
}

TEST(OutputFaults, StoreEachResultOnceInTheSourcesDirectory) {
  expect_each_once_after_any_fault({"data/out"}, {{"0", "1", "2"}});
}

TEST(OutputFaults, StoreEachResultOnceInAnotherDirectory) {
  expect_each_once_after_any_fault({"other/out"}, {{"0", "1", "2"}});
}

TEST(OutputFaults, StoreEachResultOnceInBoth) {
  expect_each_once_after_any_fault({"data/out", "other/out"}, {{"0", "2"}, {"1"}});
}

TEST(OutputFaults, NeverPutAStoredPositionAheadOfTheSourcesDisk) {
  try_every_fault({.prepare =
                       [](MemoryFileSystem& fs) {
                         prepare_copying(fs, {"other/out"});
                         CopyingMember(fs, {"other/out"}).copy_below(Offset(3));
                       },
                   .work =
                       [](MemoryFileSystem& fs) {
                         CopyingMember member(fs, {"other/out"});
                         if (read_all(fs).size() == 3) {
                           PartitionWriter writer = open_writer(fs);
                           append(writer, {"3"});  // Not synced.
                         }
                         member.copy_below(Offset(4));
                       },
                   .check =
                       [](MemoryFileSystem& fs) {
                         EXPECT_LE(read_all(fs, {}, "other/out").size(), read_all(fs).size());
                       }});
}

TEST(ReadCommit, ReplaysTheGroupOnlyForAnOffsetThatATransactionHad) {
  MemoryFileSystem fs;
  append_each(fs, {"0", "1", "2"});
  const TopicPartition id{"t", 0};
  const auto join = [&] {
    auto member = make_group_consumer(fs, {parse_target(fs, "data/t")}, {},
                                      {.name = "g", .commits_in_transactions = true});
    member->poll({Deadline()});
    return member;
  };
  const auto predecessor = make_transactions(fs, parse_as_directory("data"), {});
  predecessor->init("w");
  predecessor->begin("w");
  predecessor->commit_offsets({"g"}, {{id, {{Offset(2)}}}});
  auto member = join();
  predecessor->commit();
  EXPECT_EQ(member->read_commit(id).value().offset, Offset(2));
  member.reset();

  member = join();
  fs.intercept([](const MemoryFileSystem::Call& call) { ADD_FAILURE() << call.name << ' ' << call.path; });
  EXPECT_EQ(member->read_commit(id).value().offset, Offset(2));
  fs.intercept({});
  member->commit({{id, Offset(3)}});
  EXPECT_EQ(member->read_commit(id).value().offset, Offset(3));
}

TEST(StagedBatches, AreNotReplayedOnceTheirBytesHaveChanged) {
  std::string changed = batch_of_values({"b"});
  changed.back() ^= 1;
  StagedBatches batches;
  batches.add(3, batch_of_values({"a"}));
  batches.add(4, changed);
  std::vector<int32_t> partitions;
  const auto replay = [&] {
    batches.replay([&](int32_t partition, std::span<char> /*batch*/) { partitions.push_back(partition); });
  };
  EXPECT_THAT(replay, fails_with(ErrorCode::io, "has changed"));
  EXPECT_THAT(partitions, testing::ElementsAre(3));
}

TEST(PositionTable, TakesNoLaterMarkerForOneThatCompactionHasRemoved) {
  PositionTable table;
  const auto write = [&](int64_t producer, const std::string& key, const std::string& value) {
    table.replay(Batch(in_transaction(make_batch({{.key = key, .value = value}}), producer)));
  };
  const auto end = [&](int64_t producer, ControlType type) {
    table.replay(Batch(make_marker(0, producer, type)));
  };
  write(1, "moved", "old");  // The reader does not get to see its marker.
  write(2, "moved", "new");
  end(2, ControlType::commit);
  write(1, "kept", "committed");
  EXPECT_EQ(table.find("kept"), std::nullopt);
  end(1, ControlType::commit);
  write(1, "kept", "aborted");
  end(1, ControlType::abort);
  EXPECT_EQ(table.find("moved"), "new");
  EXPECT_EQ(table.find("kept"), "committed");
}

TEST(StoredPosition, IsReadBackAndRefusedFromANewerKlog) {
  const StoredPosition position{"klog.position:x", Offset(7), 0x8000000000000001};
  EXPECT_EQ(StoredPosition::decode(position.encode()), position);
  EXPECT_THAT([] { StoredPosition::decode("7"); }, fails_with(ErrorCode::damaged));
  EXPECT_THAT([] { StoredPosition::decode(Envelope{"KLGO", 2}.wrap("")); },
              fails_with(ErrorCode::unsupported));
}

}  // namespace
}  // namespace klog::test
