#include "tests/support/faults.h"

#include <gtest/gtest.h>

#include <array>

namespace klog::test {

using Loss = MemoryFileSystem::Loss;

int crash_at_every_call(const Scenario& scenario) {
  constexpr std::array losses{Loss::nothing, Loss::unsynced, Loss::some, Loss::some, Loss::some};
  for (int fatal_call = 0;; fatal_call += scenario.stride) {
    std::string place;
    for (size_t round = 0; round < losses.size(); ++round) {
      MemoryFileSystem fs;
      scenario.prepare(fs);
      int calls = 0;
      fs.intercept([&](const MemoryFileSystem::Call& call) {
        if (!call.changes || calls++ != fatal_call) return;
        place = fmt::format("{} {}", call.name, call.path);
        throw Killed();
      });
      try {
        scenario.work(fs);
      } catch (const Killed&) {
      }
      SCOPED_TRACE(fmt::format("killed at call {} ({}), round {}", fatal_call, place, round));
      fs.restart(losses[round], fatal_call * losses.size() + round);
      EXPECT_NO_THROW(scenario.check(fs));
      if (testing::Test::HasFailure()) return fatal_call;
    }
    if (place.empty()) return fatal_call;
  }
}

int fail_every_call(const Scenario& scenario, int error_number) {
  for (int failing_call = 0;; failing_call += scenario.stride) {
    MemoryFileSystem fs;
    scenario.prepare(fs);
    int calls = 0;
    std::string place;
    fs.intercept([&](const MemoryFileSystem::Call& call) {
      if (calls++ != failing_call) return;
      place = fmt::format("{} {}", call.name, call.path);
      fail_system(error_number, call.name, call.path);
    });
    succeeds([&] { scenario.work(fs); });
    SCOPED_TRACE(fmt::format("failed call {} ({})", failing_call, place));
    fs.restart(Loss::nothing);
    EXPECT_NO_THROW(scenario.check(fs));
    if (place.empty() || testing::Test::HasFailure()) return failing_call;
  }
}

}  // namespace klog::test
