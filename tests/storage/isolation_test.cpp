#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "libklog/format/producer_snapshot.h"
#include "libklog/storage/partition/visible_reader.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Writes a partition as a broker would, one record a batch.
class Transactions : public testing::Test {
 protected:
  void put(const std::string& batch) {
    active += batch;
    ++log_end;
    fs.put(segment_path(base), active);
  }
  void plain() { put(batch_of_values({"plain"}, log_end)); }
  void send(int64_t producer) { put(in_transaction(batch_of_values({"sent"}, log_end), producer)); }
  void mark(int64_t producer, ControlType type) { put(make_marker(log_end, producer, type)); }

  void roll() {
    base = log_end;
    active.clear();
    fs.put(segment_path(base), "");
  }
  /// `open` has first offsets by producer.
  void put_snapshot(int64_t offset, const std::map<int64_t, int64_t>& open) {
    ProducerSnapshot snapshot;
    for (const auto& [id, first] : open)
      snapshot.push_back({.producer_id = id, .open_transaction = Offset(first)});
    fs.put(segment_path(offset, suffix::producer_snapshot), encode_producer_snapshot(snapshot));
  }

  VisibleReader reader(ReadEvents events = {}) {
    return {test_partition(fs), Isolation::committed, std::move(events)};
  }
  int64_t stable_end() { return reader().find_end().offset.value; }
  std::vector<int64_t> read(const Selection& selection = {}, const ConsumerOptions& options = {}) {
    return offsets_of(read_all(fs, selection, "data/t-0", options));
  }

  MemoryFileSystem fs;
  std::string active;
  int64_t base = 0;
  int64_t log_end = 0;
};

std::vector<int64_t> offsets_for_now(VisibleReader& reader) {
  std::vector<int64_t> offsets;
  while (const auto fetched = reader.next()) {
    if (!fetched->batch.is_control()) offsets.push_back(fetched->from.value);
  }
  return offsets;
}

TEST_F(Transactions, AReadFromAnyPlaceStopsAtTheOldestOpenOne) {
  plain();
  plain();
  send(1);
  plain();
  send(2);
  mark(2, ControlType::commit);
  plain();
  EXPECT_EQ(stable_end(), 2);
  EXPECT_THAT(read(), ElementsAre(0, 1));
  EXPECT_THAT(read({.from = Offset(3)}), IsEmpty());
  EXPECT_THAT(read({.tail = 1}), ElementsAre(1));
  EXPECT_THAT(read({}, {.isolation = Isolation::uncommitted}), ElementsAre(0, 1, 2, 3, 4, 6));
}

TEST_F(Transactions, AFollowerBehindAnOpenOneGoesOnWhenItEnds) {
  send(1);
  plain();
  send(2);
  plain();
  VisibleReader follower = reader();
  follower.seek(Offset(1));
  EXPECT_THAT(offsets_for_now(follower), IsEmpty());
  mark(1, ControlType::abort);
  EXPECT_THAT(offsets_for_now(follower), ElementsAre(1));
  follower.rest();
  roll();
  mark(2, ControlType::commit);
  EXPECT_THAT(offsets_for_now(follower), ElementsAre(2, 3));
}

TEST_F(Transactions, ASnapshotSparesReadingTheSegmentsBeforeIt) {
  plain();
  send(1);
  put(batch_of_values({std::string(mib, 'x')}, log_end));
  roll();
  put_snapshot(3, {{1, 1}});
  plain();
  EXPECT_EQ(stable_end(), 1);
  EXPECT_LT(fs.log_bytes_read(), 4 * kib);
}

TEST_F(Transactions, SnapshotsThatAreDamagedOrBeyondTheLogAreNotBelieved) {
  plain();
  send(1);
  roll();
  plain();
  put_snapshot(2, {});
  flip_byte(fs, segment_path(2, suffix::producer_snapshot), 3);
  put_snapshot(9, {});
  EXPECT_EQ(stable_end(), 1);
}

TEST_F(Transactions, OneThatBeganBeforeTheLogsStartHoldsAllBack) {
  send(1);
  plain();
  roll();
  put_snapshot(2, {{1, 0}});
  plain();
  fs.remove(segment_path(0));
  EXPECT_EQ(stable_end(), 2);
  EXPECT_THAT(read(), IsEmpty());
  mark(1, ControlType::commit);
  EXPECT_THAT(read(), ElementsAre(2));
}

TEST_F(Transactions, ADamagedMarkerIsReportedAndNotWaitedFor) {
  plain();
  send(1);
  const size_t marker_at = active.size();
  mark(1, ControlType::commit);
  plain();
  flip_byte(fs, segment_path(0), marker_at + batch_layout::records);
  EXPECT_THAT([&] { read(); }, fails_with(ErrorCode::damaged, "offset 2"));
  int reports = 0;
  EXPECT_THAT(read({}, {.events = {.skipped = [&](const Damage&) { ++reports; }}}), ElementsAre(0));
  EXPECT_EQ(reports, 1);
}

TEST_F(Transactions, OneThatHasEndedWithoutAMarkerIsLeftOutWithANotice) {
  send(1);
  roll();
  put_snapshot(1, {});
  plain();
  Strings notices;
  EXPECT_THAT(read({}, {.events = {.notice = [&](const std::string& text) { notices.push_back(text); }}}),
              ElementsAre(1));
  EXPECT_THAT(notices, ElementsAre(testing::HasSubstr("left out offset 0")));
}

TEST_F(Transactions, CostNothingWhereOnlyKlogHasWritten) {
  append_each(fs, Strings(40, std::string(20 * kib, 'x')));
  const int64_t before = fs.log_bytes_read();
  EXPECT_THAT(read({.tail = 1}), ElementsAre(39));
  EXPECT_LT(fs.log_bytes_read() - before, 200 * kib);
}

TEST_F(Transactions, RandomHistoriesReadAsAModelSays) {
  std::mt19937 random(1);
  std::map<int64_t, std::vector<int64_t>> pending;
  std::set<int64_t> committed;
  for (int step = 0; step < 150; ++step) {
    const auto producer = static_cast<int64_t>(random() % 3);
    const auto choice = random() % 6;
    if (choice == 0) {
      committed.insert(log_end);
      plain();
    } else if (choice <= 2) {
      pending[producer].push_back(log_end);
      send(producer);
    } else {
      if (choice != 3) committed.insert(pending[producer].begin(), pending[producer].end());
      pending.erase(producer);
      mark(producer, choice == 3 ? ControlType::abort : ControlType::commit);
    }
    std::map<int64_t, int64_t> open;
    int64_t stable = log_end;
    for (const auto& [id, offsets] : pending) stable = std::min(stable, open[id] = offsets.front());
    if (random() % 10 == 0) {
      roll();
      put_snapshot(log_end, open);
    }

    const auto from = std::max<int64_t>(0, log_end - static_cast<int64_t>(random() % 20));
    const std::vector expected(committed.lower_bound(std::min(from, stable)), committed.lower_bound(stable));
    ASSERT_EQ(stable_end(), stable) << "step " << step;
    VisibleReader from_there = reader();
    from_there.seek(Offset(from));
    ASSERT_EQ(offsets_for_now(from_there), expected) << "step " << step;
  }
}

}  // namespace
}  // namespace klog::test
