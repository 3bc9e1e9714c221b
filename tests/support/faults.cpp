#include "tests/support/faults.h"

#include <gtest/gtest.h>

#include <array>
#include <cerrno>

#include "tests/support/checks.h"
#include "tests/support/test_knob.h"

namespace klog::test {
namespace {

using Call = MemoryFileSystem::Call;
using Loss = MemoryFileSystem::Loss;

struct Fault {
  std::string_view name;
  bool (*can_strike)(const Call& call);
  int error_number = 0;  ///< Without one, the process dies.
  bool lasts = false;    ///< It strikes all later calls too, where it can.
};

bool takes_descriptor(const Call& call) {
  return call.name.starts_with("open") || call.name == "list" || call.name == "sync_directory";
}

constexpr Fault death{"killed", [](const Call& call) { return call.changes; }};
constexpr Fault full_disk{"the disk filled up", death.can_strike, ENOSPC};
constexpr std::array failures{
    Fault{"EIO", [](const Call&) { return true; }, EIO},
    Fault{"a short write", [](const Call& call) { return call.name == "write"; }, ENOSPC},
    full_disk,
    Fault{"EMFILE", takes_descriptor, EMFILE, /*lasts=*/true},
};

/// One life of a file system: prepared, worked on and restarted, and in the end checked.
class Trial {
 public:
  explicit Trial(const Scenario& scenario) : scenario_(scenario) { scenario.prepare(fs_); }

  /// Runs the work with `fault` at the call of this number. Returns false if it has fewer.
  bool work(const Fault& fault, int number) {
    int calls = 0;
    fs_.intercept([&](const Call& call) {
      if (!fault.can_strike(call)) return;
      const int current = calls++;
      if (current == number) strike(fault, call, number);
      if (current > number && fault.lasts) fail_system(fault.error_number, call.name, call.path);
      if (current <= number || fault.error_number != 0) return;
      // A dead process cleans nothing up, but only an Error can stop a destructor.
      if (std::uncaught_exceptions() == 0) throw Killed();
      fail_system(EIO, call.name, call.path);
    });
    try {
      scenario_.work(fs_);
      has_returned_ = true;
    } catch (const Killed&) {
    } catch (const Error& error) {
      const bool was_done = error.code() == ErrorCode::already_exists || error.code() == ErrorCode::not_found;
      EXPECT_TRUE(calls > number || (was_done && !story_.empty())) << story_ << error.what();
    }
    fs_.intercept({});
    if (fault.name == full_disk.name) fs_.set_free_bytes(gib);
    return calls > number;
  }

  void restart(Loss loss, uint32_t seed) {
    constexpr std::array names{"nothing", "all that was not synced", "a part"};
    story_ += fmt::format("lost {}; ", names.at(static_cast<size_t>(loss)));
    fs_.restart(loss, seed);
  }

  void check() {
    SCOPED_TRACE(story_);
    EXPECT_NO_THROW({
      if (has_failed_a_sync_) scenario_.heal(fs_);
      if (has_returned_ && scenario_.check_promise) scenario_.check_promise(fs_);
      scenario_.check(fs_);
    });
  }

 private:
  [[noreturn]] void strike(const Fault& fault, const Call& call, int number) {
    story_ += fmt::format("{} at call {} ({} {}); ", fault.name, number, call.name, call.path);
    if (fault.error_number == 0) throw Killed();
    if (fault.name == full_disk.name) fs_.set_free_bytes(0);
    // For want of a descriptor no sync begins, so none can lose anything.
    has_failed_a_sync_ = call.name.starts_with("sync") && fault.error_number != EMFILE;
    fail_system(fault.error_number, call.name, call.path);
  }

  const Scenario& scenario_;
  MemoryFileSystem fs_;
  std::string story_;
  bool has_returned_ = false;
  bool has_failed_a_sync_ = false;
};

/// All trials of one scenario. A point counts once, however many kinds of loss follow it.
class Campaign {
 public:
  explicit Campaign(const Scenario& scenario) : scenario_(scenario) {}

  void run() {
    for (int call = first_of(fault_stride); goes_on(); call += fault_stride) {
      const bool struck = crash_at(call);
      crash_again_after(call);
      if (!struck) break;
    }
    for (const Fault& failure : failures) fail_calls(failure);
  }

  /// As scripts/crash-points reads them.
  std::string counts() const {
    return fmt::format("{} {} {} {}", crash_points_, recovery_points_, failed_calls_, trials_);
  }
  bool has_struck() const { return crash_points_ > 1 || failed_calls_ > 1; }

 private:
  static bool goes_on() { return !testing::Test::HasFailure(); }
  int first_of(int stride) { return static_cast<int>(random_() % stride); }
  Loss any_loss() { return static_cast<Loss>(random_() % 3); }

  void conclude(Trial& trial, Loss loss) {
    trial.restart(loss, random_());
    trial.check();
    ++trials_;
  }

  bool crash_at(int call) {
    std::vector losses{Loss::nothing, Loss::unsynced};
    losses.insert(losses.end(), is_thorough_ ? 6 : 1, Loss::some);
    bool struck = false;
    for (size_t round = 0; round < losses.size() && goes_on(); ++round) {
      Trial trial(scenario_);
      struck = trial.work(death, call);
      conclude(trial, losses[round]);
    }
    ++crash_points_;
    return struck;
  }

  void crash_again_after(int first_call) {
    const int stride = is_thorough_ ? 1 : scenario_.second_crash_stride;
    const Loss first_loss = any_loss();
    const uint32_t first_seed = random_();
    bool struck = true;
    for (int call = first_of(stride); struck && goes_on(); call += stride) {
      Trial trial(scenario_);
      trial.work(death, first_call);
      trial.restart(first_loss, first_seed);
      struck = trial.work(death, call);
      conclude(trial, any_loss());
      if (struck) ++recovery_points_;
    }
  }

  void fail_calls(const Fault& failure) {
    const int stride = is_thorough_ ? 1 : 3 * fault_stride;
    for (int call = first_of(stride); goes_on(); call += stride) {
      for (const Loss loss :
           is_thorough_ ? std::vector{Loss::nothing, Loss::unsynced, Loss::some} : std::vector{any_loss()}) {
        Trial trial(scenario_);
        if (!trial.work(failure, call)) return;
        conclude(trial, loss);
      }
      ++failed_calls_;
    }
  }

  const Scenario& scenario_;
  const bool is_thorough_ = is_thorough_run() && !scenario_.is_one_of_many;
  std::mt19937 random_{test_knob("KLOG_TEST_SEED", 1)};
  int crash_points_ = 0;
  int recovery_points_ = 0;
  int failed_calls_ = 0;
  int trials_ = 0;
};

}  // namespace

void repair_failed_syncs(MemoryFileSystem& fs) {
  for (const char* directory : {"data", "other"}) {
    if (!fs.exists(directory)) continue;
    for (const std::string& name : fs.names(directory)) {
      const auto id = parse_partition_name(name);
      if (!id) continue;
      const PartitionDirectory partition = LogDirectory(fs, directory).partition(*id);
      if (partition.state().sync_failed)
        repair_partition(partition, KafkaCheckpoints::read(fs, directory), {}, {[](const Finding&) {}});
    }
  }
}

void try_every_fault(const Scenario& scenario) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  EXPECT_THAT(test.test_suite_name(), testing::EndsWith("Faults"));
  Campaign campaign(scenario);
  campaign.run();
  EXPECT_TRUE(campaign.has_struck());
  testing::Test::RecordProperty(fmt::format("faults{}", test.result()->test_property_count()),
                                campaign.counts());
}

}  // namespace klog::test
