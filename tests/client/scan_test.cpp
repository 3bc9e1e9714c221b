#include "libklog/storage/topic/topic_editor.h"
#include "tests/support/logs.h"
#include "tests/support/property.h"

namespace klog::test {
namespace {

using testing::ElementsAre;

/// A partition as compaction leaves it: with gaps, tombstones and markers, and timestamps in no order.
Entries put_random_partition(MemoryFileSystem& fs) {
  Entries all;
  int64_t offset = 3;
  for (int segments = *rc::gen::element(1, 3); segments > 0; --segments) {
    const Path path = segment_path(offset);
    std::string log;
    for (int batches = *rc::gen::element(1, 4); batches > 0; --batches) {
      Entries entries;
      for (int count = *rc::gen::element(1, 5); count > 0; --count) {
        offset += *rc::gen::element(0, 0, 7);
        const auto value = *rc::gen::element<std::optional<std::string>>("v", "w", std::nullopt);
        entries.push_back(all.emplace_back(Entry{offset++, *rc::gen::element<std::string>("a", "b", "c"),
                                                 value, *rc::gen::element(1, 2, 3, 4)}));
      }
      log += make_batch(entries);
      if (*rc::gen::arbitrary<bool>()) log += make_marker(offset++, 1, ControlType::commit);
    }
    fs.put(path, log);
  }
  return all;
}

Selection random_selection() {
  const auto chosen = [] { return *rc::gen::element(true, false, false); };
  const auto below = [](int64_t limit) { return *rc::gen::resize(100, rc::gen::inRange<int64_t>(0, limit)); };
  Selection selection;
  if (chosen()) selection.from = Offset(below(60));
  if (chosen()) selection.to = Offset(below(120));
  if (chosen()) selection.filter.since = from_epoch_ms(below(6));
  if (chosen()) selection.filter.until = from_epoch_ms(below(6));
  if (chosen()) selection.filter.key = "b";
  if (chosen()) selection.tail = below(12);
  if (chosen()) selection.count = below(12);
  selection.latest = chosen();
  return selection;
}

Entries select_plainly(Entries entries, const Selection& selection) {
  std::erase_if(entries, [&](const Entry& entry) {
    return Offset(entry.offset) < selection.from || Offset(entry.offset) >= selection.to ||
           !selection.filter.accepts({.timestamp = from_epoch_ms(entry.time_ms), .key = entry.key});
  });
  if (selection.latest) {
    std::map<std::string, int64_t> newest;
    for (const Entry& entry : entries) newest[*entry.key] = entry.offset;
    std::erase_if(entries,
                  [&](const Entry& entry) { return !entry.value || newest[*entry.key] != entry.offset; });
  }
  entries.erase(entries.begin(),
                entries.end() - std::min(selection.tail.value_or(INT64_MAX), std::ssize(entries)));
  entries.resize(std::min(selection.count, std::ssize(entries)));
  return entries;
}

TEST(Scan, SelectsWhatAPlainListWould) {
  check_property(200, [] {
    MemoryFileSystem fs;
    const Entries all = put_random_partition(fs);
    const Selection selection = random_selection();
    RC_ASSERT(read_all(fs, selection) == select_plainly(all, selection));
  });
}

TEST(Scan, MergesPartitionsByTimeAndFindsAKeysNewestValueAmongThem) {
  MemoryFileSystem fs;
  fs.put("data/t-0/00000000000000000000.log", make_batch({{0, "k", "first", 1}, {1, "k", "fourth", 4}}));
  fs.put("data/t-1/00000000000000000000.log", make_batch({{0, "k", "second", 2}, {1, "j", "third", 3}}));
  EXPECT_THAT(values_of(read_all(fs, {.merge = true}, "data/t")),
              ElementsAre("first", "second", "third", "fourth"));
  EXPECT_THAT(values_of(read_all(fs, {.latest = true}, "data/t")), ElementsAre("fourth", "third"));
}

TEST(Scan, EndsWhereTheLogEndedAtItsStart) {
  MemoryFileSystem fs;
  append_each(fs, {"a", "b"}, {{"segment.bytes", "100"}});
  fs.intercept([&](const MemoryFileSystem::Call& call) {
    if (call.name == "open" && call.path == segment_path(0)) append_each(fs, {"late"});
  });
  EXPECT_THAT(values_of(read_all(fs)), ElementsAre("a", "b"));
  fs.intercept({});
  EXPECT_EQ(values_of(read_all(fs)).back(), "late");
}

TEST(Scan, FollowsNewSegmentsAndNewPartitions) {
  MemoryFileSystem fs;
  append_each(fs, {"old"}, {{"segment.bytes", "100"}});
  int waits = 0;
  fs.intercept([&](const MemoryFileSystem::Call& call) {
    if (call.name != "wait") return;
    if (++waits == 1) append_each(fs, {"a", "b"});
    if (waits != 2) return;
    TopicEditor({fs, "data"}).alter("t", {.partitions = 2});
    fs.put("data/t-1/00000000000000000000.log", batch_of_values({"c"}));
  });
  EXPECT_THAT(values_of(read_all(fs, {.from_end = true, .count = 3, .follow = true}, "data/t")),
              ElementsAre("a", "b", "c"));
}

TEST(Targets, MeanWhatIsThere) {
  using enum Target::Kind;
  MemoryFileSystem fs;
  TopicEditor({fs, "kafka-1"}).create("logs-2026", {.partitions = 2});
  fs.put("backup/00000000000000000000.log", "");
  const std::map<std::string, Target::Kind> kinds{{"kafka-1", directory},
                                                  {"kafka-1/logs-2026/", topic},
                                                  {"kafka-1/logs-2026-1", partition},
                                                  {"backup", copy},
                                                  {"backup/00000000000000000000.log", file}};
  for (const auto& entry : kinds) EXPECT_EQ(parse_target(fs, entry.first).kind, entry.second) << entry.first;
  EXPECT_THAT([&] { parse_target(fs, "kafka-1/logs-2026-2"); },
              fails_with(ErrorCode::not_found, "no partition 2"));
  EXPECT_EQ(parse_target_to_write(fs, "kafka-1/new-0").kind, partition);
  EXPECT_THAT([&] { parse_target_to_write(fs, "kafka-1/logs-2027"); },
              fails_with(ErrorCode::invalid_argument, "a topic or a partition"));
}

}  // namespace
}  // namespace klog::test
