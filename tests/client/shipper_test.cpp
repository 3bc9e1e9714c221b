#include <sys/eventfd.h>

#include <deque>

#include "libklog/base/descriptor.h"
#include "libklog/base/escape.h"
#include "tests/client/shipping.h"

namespace klog::test {
namespace {

using namespace std::string_literals;
using Call = MemoryFileSystem::Call;
using Actions = std::deque<std::function<void()>>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Shipping : public testing::Test {
 protected:
  void SetUp() override {
    fs.put(app_log, "first\n");
    ship(fs);
  }

  /// Ships without a warning, and returns what that has added.
  Strings ship_more(const Shipment& shipment = {}) {
    const auto before = std::ssize(shipped(fs));
    EXPECT_THAT(ship(fs, shipment), IsEmpty());
    const Strings all = shipped(fs);
    return {all.begin() + before, all.end()};
  }

  /// Takes one action each time that the follower waits.
  Strings follow(Actions actions) {
    const Descriptor stop(::eventfd(0, EFD_CLOEXEC));
    actions.emplace_back([&] { ::eventfd_write(stop.get(), 1); });
    fs.intercept([&](const Call& call) {
      if (call.name != "wait") return;
      actions.front()();
      actions.pop_front();
    });
    Strings warnings = ship(fs, {.follow_until = stop.get()});
    fs.intercept(nullptr);
    return warnings;
  }

  MemoryFileSystem fs;
};

TEST_F(Shipping, HoldsBackAnUnfinishedLine) {
  add(fs, app_log, "a\r\nb\r");
  EXPECT_THAT(ship_more(), ElementsAre("a"));
  add(fs, app_log, "\n");
  EXPECT_THAT(ship_more(), ElementsAre("b"));
}

TEST_F(Shipping, AnUnfinishedLineOfARotatedFileWaitsUntilTheWriterHasMovedOn) {
  add(fs, app_log, "a");
  fs.rename(app_log, "logs/app.log.1");
  EXPECT_THAT(ship_more(), IsEmpty());
  add(fs, app_log, "");
  add(fs, "logs/app.log.1", "b\nc");
  EXPECT_THAT(ship_more(), ElementsAre("ab"));
  add(fs, app_log, "d\n");
  EXPECT_THAT(ship_more(), ElementsAre("c", "d"));
  add(fs, "logs/app.log.1", "late\n");
  EXPECT_THAT(ship_more(), ElementsAre("late"));
}

TEST_F(Shipping, CatchesUpOnSeveralRotationsInOrderAndLeavesOtherFilesAlone) {
  fs.remove(app_log);
  fs.put("logs/app.log.10.gz", gzipped("first\na\n"));
  fs.put("logs/app.log.9.gz", gzipped("b\n") + gzipped("c"));
  fs.put("logs/app.log.8", "d\n");
  for (const Path other : {"app.log.bak", "app.logger.1", "other.log.1"}) fs.put("logs" / other, "no\n");
  fs.put(app_log, "e\n");
  EXPECT_THAT(ship_more(), ElementsAre("a", "b", "c", "d", "e"));
  EXPECT_THAT(ship_more(), IsEmpty());
}

TEST_F(Shipping, LeavesOutWhatWasRotatedBeforeTheFirstRun) {
  fs.put("logs/app.log.1", "old\n");
  EXPECT_THAT(ship_more({.name = "new"}), ElementsAre("first"));
  fs.put("logs/app.log.2.gz", gzipped("old\n"));
  fs.remove("logs/app.log.1");
  EXPECT_THAT(ship_more({.name = "new"}), IsEmpty());
}

TEST_F(Shipping, TellsGenerationsWithTheSameContentApart) {
  fs.rename(app_log, "logs/app.log.1");
  fs.put(app_log, "first\n");
  EXPECT_THAT(ship_more(), ElementsAre("first"));
}

TEST_F(Shipping, ACopyThatEndsBeforeWhatWasStoredAddsNothing) {
  fs.put("logs/app.log.1", "first\n");
  add(fs, app_log, "a\n");
  EXPECT_THAT(ship_more(), ElementsAre("a"));
  fs.put(app_log, "b\n");
  EXPECT_THAT(ship_more(), ElementsAre("b"));
}

TEST_F(Shipping, SkipsTheHoleOfAWriterThatDidNotNoticeTheTruncation) {
  fs.put("logs/app.log.1", "first\n");
  fs.put(app_log, std::string(300'000, '\0') + "a\n");
  EXPECT_THAT(ship_more(), ElementsAre("a"));
  add(fs, app_log, "b\n");
  EXPECT_THAT(ship_more(), ElementsAre("b"));
}

TEST_F(Shipping, SkipsAGapOfZerosWhereverThePiecesAndTheRunsEnd) {
  constexpr size_t piece = 128 * kib;
  for (const size_t before : {piece - 17, piece - 3, piece, piece + 1}) {
    for (const size_t zeros : {size_t{17}, 2 * piece}) {
      const std::string cut_short(before, 'x');
      add(fs, app_log, cut_short + std::string(zeros, '\0'));
      if (before % 2 == 0) {
        EXPECT_THAT(ship_more(), IsEmpty());
      }
      add(fs, app_log, "a\0\0\0\0b\n\0\0\0\0c\n"s);
      EXPECT_EQ(ship_more(), Strings({cut_short, "a\0\0\0\0b"s, "c"})) << before << " and " << zeros;
    }
  }
}

TEST_F(Shipping, AFollowerNoticesATruncationAfterWhichTheSameLineCame) {
  const Strings warnings =
      follow({[&] { fs.put("logs/app.log.1", "first\n"); }, [&] { fs.put(app_log, "first\n"); }});
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_THAT(shipped(fs), ElementsAre("first", "first"));
}

TEST_F(Shipping, SaysOnceThatLinesMayHaveBeenMissed) {
  fs.put(app_log, "longer, and on the same inode\n");
  EXPECT_THAT(ship(fs), ElementsAre(HasSubstr("was truncated or overwritten")));
  fs.remove(app_log);
  fs.put(app_log, "longer still, and on another inode\n");
  EXPECT_THAT(ship(fs), ElementsAre(HasSubstr("was replaced")));
  fs.rename(app_log, "logs/app.log.3");
  fs.put("logs/app.log.2.lz4", "packed");
  const std::string packed = gzipped("cut\nin tw");
  fs.put("logs/app.log.1.gz", packed.substr(0, packed.size() - 4));
  fs.put(app_log, "");
  EXPECT_THAT(ship(fs), ElementsAre(HasSubstr("app.log.2.lz4"), HasSubstr("cut off")));
  EXPECT_THAT(ship_more(), IsEmpty());
  EXPECT_EQ(shipped(fs).size(), 4U);
}

TEST_F(Shipping, GoesOnInAFileThatWasAwayRenamedOrSavedAnew) {
  fs.rename(app_log, "away");
  EXPECT_THAT(ship(fs), ElementsAre(HasSubstr("is missing")));
  fs.rename("away", app_log);
  add(fs, app_log, "a\n");
  EXPECT_THAT(ship_more(), ElementsAre("a"));
  fs.put("logs/saved", "first\na\nb\n");
  fs.rename("logs/saved", app_log);
  EXPECT_THAT(ship_more(), ElementsAre("b"));
  add(fs, app_log, "c\n");
  fs.rename(app_log, "logs/yesterday");
  fs.put(app_log, "d\n");
  EXPECT_THAT(ship_more(), ElementsAre("c", "d"));
}

TEST_F(Shipping, ABadLineStopsEveryRunAtTheSamePlaceUntilItIsSkipped) {
  add(fs, app_log, "k:a\n\nbad\nk:b\n");
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT([&] { ship(fs, {.flags = {"-K", ":"}}); },
                fails_with(ErrorCode::bad_input, "app.log, line 4"));
    EXPECT_THAT(shipped(fs), ElementsAre("first", "a"));
  }
  EXPECT_THAT(ship_more({.flags = {"-K", ":"}, .skip_bad = true}), ElementsAre("b"));
  EXPECT_THAT(ship_more(), IsEmpty());
}

TEST(ShippingFrames, AFileMayBeCutAtAnyByteBetweenTwoRuns) {
  const std::vector<std::pair<Strings, std::string>> files{
      {{}, "\xef\xbb\xbfé\r\n😀\nz\n"},
      {{}, "\xff\xfe\xe9\0\r\0\n\0\x3d\xd8\0\xde\n\0z\0\n\0"s},
      {{}, "\0\0\xfe\xff\0\0\0\xe9\0\0\0\n\0\x01\xf6\0\0\0\0\n\0\0\0z\0\0\0\n"s},
      {{"-D", "<>"}, "é<>😀<>z<>"},
      {{"--length-prefixed"}, "\0\0\0\2é\0\0\0\4😀\0\0\0\1z"s},
  };
  for (const auto& [flags, content] : files) {
    const Shipment shipment{.flags = flags};
    for (const size_t step : {1, 7}) {
      MemoryFileSystem fs;
      fs.put(app_log, "");
      for (size_t at = 0; at < content.size(); at += step) {
        fs.put(app_log, content.substr(0, at));
        ship(fs, shipment);
      }
      fs.put(app_log, content);
      EXPECT_THAT(ship(fs, shipment), IsEmpty());
      EXPECT_THAT(shipped(fs), ElementsAre("é", "😀", "z")) << quote(content) << " in steps of " << step;
    }
  }
}

TEST(ShippingFrames, ARunMayEndInsideAnOversizedRecordThatItSkips) {
  const Shipment shipment{
      .flags = {"--length-prefixed"}, .settings = {{"max.message.bytes", "90"}}, .skip_bad = true};
  MemoryFileSystem fs;
  fs.put(app_log, "\0\0\0\1a\0\0\0\x64"s + std::string(50, 'x'));
  ship(fs, shipment);
  add(fs, app_log, std::string(50, 'x') + "\0\0\0\1z"s);
  ship(fs, shipment);
  EXPECT_THAT(shipped(fs), ElementsAre("a", "z"));
}

TEST_F(Shipping, AFollowerDoesNotReadAFileBothOpenAndCompressed) {
  follow({
      [&] {
        fs.rename(app_log, "logs/app.log.2");
        fs.put(app_log, "a");
      },
      [&] {
        add(fs, app_log, "\n");
        fs.put("logs/app.log.1.gz", gzipped("a\n"));
        fs.remove(app_log);
        fs.put(app_log, "b\n");
      },
  });
  EXPECT_THAT(shipped(fs), ElementsAre("first", "a", "b"));
}

TEST_F(Shipping, AFollowerReadsOnInAFileThatHasLostItsName) {
  const auto writer = fs.open(app_log, OpenMode::write);
  const Strings warnings = follow({
      [&] { fs.remove(app_log); },
      [&] { fs.put(app_log, ""); },
      [&] {
        writer->write(FilePosition(6), "late\n");
        add(fs, app_log, "a\n");
      },
  });
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_THAT(shipped(fs), ElementsAre("first", "late", "a"));
}

TEST_F(Shipping, SaysSoWhenRotationHasOvertakenAFileThatWasEmptyAtTheLastRun) {
  fs.put("logs/app.log.1", "first\n");
  fs.put(app_log, "");
  EXPECT_THAT(ship_more(), IsEmpty());
  fs.remove("logs/app.log.1");
  fs.put("logs/app.log.2", "b\n");
  fs.put("logs/app.log.1", "c\n");
  add(fs, app_log, "c\n");
  fs.put(app_log, "");
  EXPECT_THAT(ship(fs), ElementsAre(HasSubstr("may have been missed")));
  EXPECT_THAT(shipped(fs), ElementsAre("first", "b", "c"));
}

TEST(ShippingRaces, ATruncationJustBeforeTheFirstLineIsReadDoesNotHideTheCopy) {
  bool has_struck = true;
  for (int calls = 0; has_struck; ++calls) {
    MemoryFileSystem fs;
    fs.put(app_log, "");
    ship(fs);
    add(fs, app_log, "a\n");
    int left = calls;
    has_struck = false;
    fs.intercept([&](const Call& call) {
      if (!call.path.native().starts_with("logs") || left-- != 0) return;
      fs.put("logs/app.log.1", "a\n");
      fs.put(app_log, "b\n");
      has_struck = true;
    });
    EXPECT_THAT(ship(fs), IsEmpty());
    fs.intercept(nullptr);
    EXPECT_THAT(ship(fs), IsEmpty());
    EXPECT_THAT(shipped(fs),
                testing::UnorderedElementsAreArray(has_struck ? Strings({"a", "b"}) : Strings({"a"})))
        << "at call " << calls;
  }
}

/// The single steps of a writer and of logrotate, which numbers its files here so as not to need to shift
/// them.
Actions write_and_rotate(MemoryFileSystem& fs, std::mt19937& chance, Strings& written) {
  Actions steps;
  const auto write_to = [&](const Path& path) {
    for (size_t left = chance() % 3; left > 0; --left) {
      const std::string line = written.emplace_back(fmt::format("line {:03}", written.size()));
      steps.emplace_back([=, &fs] { add(fs, path, line.substr(0, 6)); });
      steps.emplace_back([=, &fs] { add(fs, path, line.substr(6) + "\n"); });
    }
  };
  const auto copy = [&](const Path& from, const Path& to, bool packs) {
    for (const size_t halves : {0, 1, 2}) {
      steps.emplace_back([=, &fs] {
        const std::string all = packs ? gzipped(fs.content(from)) : fs.content(from);
        fs.put(to, all.substr(0, all.size() * halves / 2));
      });
    }
  };
  for (int rotation = 1; rotation <= 4; ++rotation) {
    write_to(app_log);
    const Path rotated = fmt::format("logs/app.log.{}", rotation);
    if (chance() % 2 == 0) {
      steps.emplace_back([=, &fs] { fs.rename(app_log, rotated); });
      write_to(rotated);
    } else {
      copy(app_log, rotated, /*packs=*/false);
    }
    steps.emplace_back([&fs] { fs.put(app_log, ""); });
    if (chance() % 2 == 0) continue;
    copy(rotated, rotated.native() + ".gz", /*packs=*/true);
    steps.emplace_back([=, &fs] { fs.remove(rotated); });
  }
  write_to(app_log);
  return steps;
}

TEST(ShippingRaces, RotationAndKillsBetweenAnyTwoCallsGiveExactlyTheLinesWritten) {
  for (uint32_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 chance(seed);
    MemoryFileSystem fs;
    fs.put(app_log, "");
    ship(fs);
    Strings written;
    Actions steps = write_and_rotate(fs, chance, written);
    const uint32_t calm = 2 + chance() % 30;
    const Descriptor never(::eventfd(0, EFD_CLOEXEC));
    fs.intercept([&](const Call& call) {
      if (steps.empty() || chance() % 400 == 0) throw Killed();
      for (bool acts = call.name == "wait" || chance() % calm == 0; acts && !steps.empty();
           acts = chance() % 2 == 0) {
        steps.front()();
        steps.pop_front();
      }
    });
    while (!steps.empty()) {
      try {
        ship(fs, {.follow_until = seed % 2 == 0 ? never.get() : -1});
      } catch (const Killed&) {
      }
    }
    fs.restart(MemoryFileSystem::Loss::nothing);
    EXPECT_THAT(ship(fs), IsEmpty());
    Strings stored = shipped(fs);
    std::ranges::sort(stored);
    EXPECT_EQ(stored, written);
  }
}

}  // namespace
}  // namespace klog::test
