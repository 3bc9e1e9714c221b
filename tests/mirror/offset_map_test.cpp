#include "libklog/replication/mirror/offset_map.h"

#include "libklog/format/envelope.h"
#include "tests/support/logs.h"

namespace klog::test {
namespace {

/// Record i has the offset 10 + 3i at the source. The destination leaves a gap after every seventh.
class SparseMap : public testing::Test {
 protected:
  static constexpr int64_t records = 12'000;

  static Offset source_of(int64_t record) { return Offset(10 + (3 * record)); }
  static Offset destination_of(int64_t record) { return Offset(record + (record / 7)); }

  SparseMap() {
    for (int64_t record = 0; record < records; ++record) {
      add_run(position, {source_of(record), destination_of(record), 1});
      // Small transactions, and then one that fills several pages.
      if (record < records / 2 || record == records - 10) seal();
    }
  }

  /// Other records lie between the pages.
  void seal() {
    seal_pages(position, [&](int64_t number, const MirrorPage& page) {
      EXPECT_EQ(number, std::ssize(pages));
      pages.push_back(page.encode());
      return Offset(5 * number);
    });
  }

  OffsetMap map() {
    return {MirrorPosition::decode(position.encode()), [this](const MirrorPageLink& link) {
              ++reads;
              EXPECT_EQ(link.stored_at, Offset(5 * link.number));
              return MirrorPage::decode(pages.at(link.number));
            }};
  }

  MirrorPosition position;
  Strings pages;
  size_t reads = 0;
};

TEST_F(SparseMap, FindsTheNextRecordFromAnyOffsetOfEitherSide) {
  OffsetMap offsets = map();
  for (int64_t step = 0; step < records; step += 23) {
    const int64_t record = step * 37 % records;
    const MirrorRun expected{source_of(record), destination_of(record), 1};
    EXPECT_EQ(offsets.from_source(source_of(record)), expected);
    EXPECT_EQ(offsets.from_source(source_of(record) - 2), expected);
    EXPECT_EQ(offsets.from_destination(destination_of(record)), expected);
    EXPECT_FALSE(offsets.has_source(source_of(record) + 1));
  }
  EXPECT_FALSE(offsets.has_destination(Offset(7)));
  EXPECT_EQ(offsets.from_source(source_of(records - 1) + 1), std::nullopt);
}

TEST_F(SparseMap, ReadsFewPagesForOffsetsThatRise) {
  OffsetMap offsets = map();
  for (Offset offset(0); offset < source_of(records); offset += 1) offsets.from_source(offset);
  EXPECT_LE(reads, 3 * pages.size());
}

TEST_F(SparseMap, KeepsItsPositionSmallAndReachesAnyPageInAFewReads) {
  ASSERT_GT(pages.size(), 100U);
  EXPECT_LT(position.encode().size(), 300U);
  EXPECT_TRUE(map().has_source(source_of(0)));
  EXPECT_EQ(reads, 3U);
}

TEST_F(SparseMap, RefusesPagesThatLeadInACircle) {
  const MirrorPageLink top = position.links.front();
  pages.at(top.number) = MirrorPage{.links = {top}}.encode();
  EXPECT_THAT([&] { map().from_source(Offset(0)); }, fails_with(ErrorCode::damaged));
}

TEST_F(SparseMap, NeedsNoPageBelowTheDestinationsStart) {
  for (int64_t start = 300; start < records; start += 167) {
    position.first_page = map().first_page_for(destination_of(start));
    ASSERT_GT(position.first_page, 0);
    for (int64_t number = 0; number < position.first_page; ++number) pages[number] = "gone";
    EXPECT_TRUE(map().has_destination(destination_of(start)));
    EXPECT_LE(map().from_source(Offset(0)).value().destination, destination_of(start));
  }
}

TEST(MirrorPosition, JoinsRunsThatTouchOnBothSides) {
  MirrorPosition position;
  add_run(position, {Offset(5), Offset(0), 2});
  add_run(position, {Offset(7), Offset(2), 3});
  add_run(position, {Offset(10), Offset(6), 1});
  EXPECT_THAT(position.runs,
              testing::ElementsAre(MirrorRun{Offset(5), Offset(0), 5}, MirrorRun{Offset(10), Offset(6), 1}));
  EXPECT_EQ(position.destination_end, Offset(7));
  EXPECT_EQ(OffsetMap(position, nullptr).from_source(Offset(8)), (MirrorRun{Offset(8), Offset(3), 2}));
}

TEST(MirrorPosition, IsReadBackAndRefusedFromANewerKlog) {
  const MirrorPosition position{"id",
                                "owner",
                                Offset(9),
                                Offset(2),
                                Offset(8),
                                77,
                                Offset(1),
                                Offset(6),
                                3,
                                4,
                                {MirrorRun{Offset(4), Offset(1), 5}},
                                {MirrorPageLink{3, 1, Offset(70), Offset(2), Offset(1)}},
                                {"one", "other"}};
  EXPECT_EQ(MirrorPosition::decode(position.encode()), position);
  EXPECT_THAT([] { MirrorPosition::decode("7"); }, fails_with(ErrorCode::damaged));
  EXPECT_THAT([] { MirrorPage::decode(MirrorPage().encode()); }, fails_with(ErrorCode::damaged));
  const std::string newer = Envelope{"KLGL", 2}.wrap("");
  EXPECT_THAT([&] { MirrorPosition::decode(newer); }, fails_with(ErrorCode::unsupported));
}

}  // namespace
}  // namespace klog::test
