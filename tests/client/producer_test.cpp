#include "libklog/client/producer.h"

#include <cerrno>

#include "libklog/client/background_sink.h"
#include "tests/support/faults.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

using testing::ElementsAre;

struct Receipt {
  int32_t partition;
  int64_t offset;
};

struct ReceiptList final : ReceiptListener {
  void stored_at(int32_t partition, OffsetRange offsets) override {
    for (int64_t offset = offsets.start.value; offset < offsets.end.value; ++offset)
      all.push_back({partition, offset});
  }
  void caught_up() override {}

  std::vector<Receipt> all;
};

std::unique_ptr<BatchSink> open_sink(FileSystem& fs, const SinkOptions& options = {}) {
  return make_batch_sink(fs, parse_target_to_write(fs, "data/t"), options);
}

TEST(ProducerFaults, GiveReceiptsInInputOrderAndOnlyForWhatSurvives) {
  for (const SyncPolicy sync : {SyncPolicy::on_settle, SyncPolicy::each_batch}) {
    ReceiptList receipts;
    const auto work = [&](MemoryFileSystem& fs) {
      Producer producer(open_sink(fs, {.new_topic = {2, {{"segment.bytes", "100"}}}, .sync = sync}),
                        {.receipts = &receipts});
      for (size_t line = receipts.all.size(); line < 6; ++line) {
        producer.send(Record{.key = std::to_string(line), .value = std::to_string(line)});
        if (line == 3) producer.flush();
      }
      producer.finish();
      EXPECT_EQ(receipts.all.size(), 6);
    };
    const auto check = [&](MemoryFileSystem& fs) {
      for (size_t line = 0; line < receipts.all.size(); ++line) {
        PartitionReader reader(LogDirectory(fs, "data").partition({"t", receipts.all[line].partition}));
        EXPECT_EQ(drain(reader).at(receipts.all[line].offset).value, std::to_string(line));
      }
    };
    try_every_fault({[&](MemoryFileSystem&) { receipts.all.clear(); }, work, check});
  }
}

TEST(Producer, CountsTrulyAndLeavesNoHoleWhenTheDiskFills) {
  for (const int64_t free_bytes :
       {1 * mib, 3 * mib}) {  // Before the writing moves to another thread, and after.
    MemoryFileSystem fs;
    Producer producer(write_in_background(open_sink(fs)), {});
    fs.set_free_bytes(free_bytes);
    const auto send_all = [&] {
      for (int line = 0; line < 500; ++line) producer.send(Record{.value = fmt::format("{:<10000}", line)});
      producer.send(Record{.value = "short enough to fit"});
      producer.finish();
    };
    EXPECT_THAT(send_all, fails_with(ErrorCode::no_space));
    producer.flush();
    const Entries entries = read_all(fs);
    EXPECT_EQ(std::ssize(entries), producer.stored());
    EXPECT_GT(producer.stored() * 10'000, free_bytes / 2);
    EXPECT_EQ(entries.back().value, fmt::format("{:<10000}", entries.size() - 1));
  }
}

TEST(Producer, AcceptsARecordRightUpToTheLimit) {
  MemoryFileSystem fs;
  Producer producer(open_sink(fs, {.new_topic = {.set = {{"max.message.bytes", "100"}}}}),
                    {.compression = Compression{Codec::gzip}});
  const std::string fitting = "0123456789abcdefghijklmnopqrstuv";
  producer.send(Record{.value = fitting});
  EXPECT_THAT([&] { producer.send(Record{.value = fitting + "w"}); },
              fails_with(ErrorCode::too_large, "max.message.bytes"));
  producer.finish();
  EXPECT_EQ(fs.content(segment_path(0)).size(), 100);
}

TEST(Producer, CopiesBatchesWithoutTheirProducerGapsOrMarkers) {
  MemoryFileSystem fs;
  Producer producer(open_sink(fs), {});
  for (const std::string& batch :
       {in_transaction(make_batch({{50, "k", "a"}}, Codec::zstd), 7), make_marker(51, 7, ControlType::commit),
        make_batch({{60, "k", "b"}, {69, "k", "c"}}), make_message(1, {70, "k", "d"})}) {
    producer.send(Batch(batch));
  }
  producer.finish();
  EXPECT_THAT(read_all(fs),
              ElementsAre(Entry{0, "k", "a"}, Entry{1, "k", "b"}, Entry{2, "k", "c"}, Entry{3, "k", "d"}));
  const std::string log = fs.content(segment_path(0));
  EXPECT_EQ(Batch(log).attributes(), static_cast<int>(Codec::zstd));
  EXPECT_EQ(Batch(log).producer(), ProducerFields());
}

TEST(Producer, ChecksAnExpectedOffsetAtTheEndOfTheInput) {
  MemoryFileSystem fs;
  append_each(fs, {"a"});
  Producer producer(open_sink(fs, {.expected_offset = Offset(1)}), {});
  producer.send(Record{.value = "loser"});
  producer.flush();
  append_each(fs, {"winner"});
  EXPECT_THAT([&] { producer.finish(); }, fails_with(ErrorCode::condition_failed, "is 2, not 1"));
  EXPECT_THAT(values_of(read_all(fs)), ElementsAre("a", "winner"));
}

}  // namespace
}  // namespace klog::test
