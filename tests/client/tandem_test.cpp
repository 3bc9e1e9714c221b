#include "libklog/client/scan.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

/// Writes each record's offset on a line, and counts those that the second thread has rendered.
class OffsetPrinter final : public RenderingSink {
 public:
  void take(const TopicPartition& id, std::span<const Record> records) override {
    render(id, records, printed);
  }
  void take(const Batch& /*batch*/) override { ADD_FAILURE(); }
  void flush() override {}

  void render(const TopicPartition& /*id*/, std::span<const Record> records, ByteBuffer& out) const override {
    for (const Record& record : records) out.append(std::to_string(record.offset.value) + '\n');
  }
  void take_rendered(Bytes bytes, int64_t records) override {
    printed.append(bytes);
    rendered_elsewhere += records;
  }

  ByteBuffer printed;
  int64_t rendered_elsewhere = 0;
};

class Tandem : public testing::Test {
 protected:
  static constexpr int64_t batch_records = 1000;
  static constexpr int64_t records = 40 * batch_records;

  Tandem() {
    PartitionWriter writer = open_writer(fs);
    for (int64_t offset = 0; offset < records; offset += batch_records) {
      std::string bytes = batch;
      writer.take_turn().append(bytes);
    }
    writer.sync();
  }

  int64_t print(const Selection& selection = {}, const ReadEvents& events = {}) {
    return scan(*make_consumer(fs, {parse_target(fs, "data/t-0")}, {.events = events}), selection, printer);
  }

  static std::string lines(int64_t from, int64_t to) {
    std::string text;
    for (int64_t offset = from; offset < to; ++offset) text += std::to_string(offset) + '\n';
    return text;
  }

  void damage_batch(size_t number) { flip_byte(fs, segment_path(0), number * batch.size() + 100); }

  MemoryFileSystem fs;
  const std::string batch = batch_of_values(Strings(batch_records, "v"));
  OffsetPrinter printer;
};

TEST_F(Tandem, PrintsEachRecordOnceAndInOrder) {
  EXPECT_EQ(print({.from = Offset(7), .to = Offset(records - 7)}), records - 14);
  EXPECT_TRUE(printer.printed.view() == lines(7, records - 7));
  EXPECT_GT(printer.rendered_elsewhere, 0);
}

TEST_F(Tandem, NeedsNoIndex) {
  fs.remove(segment_path(0, suffix::offset_index));
  EXPECT_EQ(print(), records);
  EXPECT_TRUE(printer.printed.view() == lines(0, records));
  EXPECT_GT(printer.rendered_elsewhere, 0);
}

TEST_F(Tandem, StopsAtDamageInEitherThreadsStretch) {
  for (const int64_t number : {3, 16, 20}) {
    printer.printed.clear();
    damage_batch(number);
    EXPECT_THAT([&] { print(); }, fails_with(ErrorCode::damaged));
    EXPECT_TRUE(printer.printed.view() == lines(0, number * batch_records)) << number;
    damage_batch(number);
  }
}

TEST_F(Tandem, TellsOfSkippedDamageOnce) {
  for (const int64_t number : {3, 16, 20, 32}) {
    printer.printed.clear();
    damage_batch(number);
    int told = 0;
    print({}, {.skipped = [&](const Damage&) { ++told; }});
    EXPECT_EQ(told, 1) << number;
    EXPECT_TRUE(printer.printed.view() ==
                lines(0, number * batch_records) + lines((number + 1) * batch_records, records))
        << number;
    damage_batch(number);
  }
}

}  // namespace
}  // namespace klog::test
