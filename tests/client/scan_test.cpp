#include "libklog/client/latest_values.h"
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

TEST(Scan, FindsTheSameNewestValuesInAnyAmountOfMemory) {
  // Keys recur within partitions and between them, times tie, and each seventh record is a tombstone.
  constexpr int64_t records = 1500;
  MemoryFileSystem fs;
  std::map<std::string, std::pair<size_t, Entry>> newest;
  for (size_t partition = 0; partition < 3; ++partition) {
    Entries entries;
    std::map<std::string, Entry> last;
    for (int64_t i = 0; i < records; ++i) {
      const int64_t mixed = i * 31 + static_cast<int64_t>(partition) * 17;
      entries.push_back({i, std::to_string(mixed % 1009), "v", mixed % 4});
      if (mixed % 7 == 0) entries.back().value.reset();
      last[*entries.back().key] = entries.back();
    }
    for (const auto& [key, entry] : last) {
      if (!newest.contains(key) || entry.time_ms >= newest[key].second.time_ms)
        newest[key] = {partition, entry};
    }
    fs.put(fmt::format("data/t-{}/00000000000000000000.log", partition), make_batch(entries));
  }
  std::set<std::pair<size_t, int64_t>> expected;
  for (const auto& [key, winner] : newest) {
    if (winner.second.value) expected.emplace(winner.first, winner.second.offset);
  }

  for (const size_t memory_bytes : {4 * kib, 64 * kib, 8 * mib}) {
    const auto consumer = make_consumer(fs, {parse_target(fs, "data/t")}, {});
    const RecordFilter filter;
    std::list<RecordStream> streams;
    std::vector<RecordStream*> pointers;
    for (Cursor* cursor : consumer->poll({}).added)
      pointers.push_back(&streams.emplace_back(*cursor, filter, no_deadline));
    std::vector<OffsetList> lists = find_latest_values(pointers, memory_bytes);
    std::set<std::pair<size_t, int64_t>> found;
    for (size_t partition = 0; partition < lists.size(); ++partition) {
      for (int64_t step = 0; step < records; ++step) {
        const int64_t offset = step * 7 % records;  // Forwards, and back now and then.
        if (lists[partition].contains(Offset(offset))) found.emplace(partition, offset);
      }
    }
    EXPECT_EQ(found, expected) << memory_bytes;
  }
}

TEST(Scan, MergesManyPartitionsAPieceOfABatchAtATimeUpToAnyDamage) {
  constexpr int64_t partitions = 100;
  constexpr int64_t turns = 6;
  const auto value_at = [](int64_t time_ms) {
    return fmt::format("{:<{}}", time_ms, time_ms % partitions < 3 ? 30'000 : 1);
  };
  MemoryFileSystem fs;
  for (int64_t partition = 0; partition < partitions; ++partition) {
    Entries entries;
    for (int64_t turn = 0; turn < turns; ++turn) {
      const int64_t time_ms = turn * partitions + partition;
      entries.push_back({turn, "key", value_at(time_ms), time_ms});
    }
    fs.put(fmt::format("data/t-{}/00000000000000000000.log", partition), make_batch(entries));
  }
  Strings expected;
  for (int64_t time_ms = 0; time_ms < turns * partitions; ++time_ms) expected.push_back(value_at(time_ms));
  EXPECT_TRUE(values_of(read_all(fs, {.merge = true}, "data/t")) == expected);

  const Path path = "data/t-50/00000000000000000000.log";
  const size_t good_bytes = fs.content(path).size();
  fs.put(path, fs.content(path) + batch_of_values({"bad"}, turns) + batch_of_values({"good"}, turns + 1));
  fs.put("data/t-50/00000000000000000009.log", batch_of_values({"far"}, 9));
  flip_byte(fs, path, good_bytes + batch_layout::records);
  const int64_t before_damage = (turns - 1) * partitions + 51;
  EXPECT_EQ(read_all(fs, {.count = before_damage, .merge = true}, "data/t").size(), before_damage);
  EXPECT_THAT([&] { read_all(fs, {.merge = true}, "data/t"); }, fails_with(ErrorCode::damaged));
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
