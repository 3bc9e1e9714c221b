#include "tests/simulation/world/simulation.h"

#include <gtest/gtest.h>
#include <malloc.h>

#include <csignal>

#include "tests/simulation/world/nemesis.h"
#include "tests/support/test_knob.h"

namespace klog::test {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr uint32_t usual_seeds = 12;
#else
constexpr uint32_t usual_seeds = 300;
#endif

/// With fewer seeds, a kind of fault may well not come up.
constexpr uint32_t seeds_for_every_fault = 200;

std::string report_of(uint32_t seed, const Trace& trace) {
  return fmt::format("{}To replay it: KLOG_TEST_SEED={} KLOG_TEST_SEEDS=1 klog-simulation\n", trace.text(),
                     seed);
}

/// Runs one seed. Should the program crash or be ended meanwhile, it first prints the seed and its trace.
Trace run_seed(uint32_t seed) {
  static std::function<std::string()> report;
  for (const int signal : {SIGSEGV, SIGABRT, SIGTERM}) {
    std::ignore = std::signal(signal, [](int caught) {
      if (report) fmt::print(stderr, "{}", report());
      std::ignore = std::signal(caught, SIG_DFL);
      std::ignore = std::raise(caught);
    });
  }
  Trace trace;
  report = [&] { return report_of(seed, trace); };
  simulate(seed, trace);
  report = nullptr;
  return trace;
}

class Simulation : public testing::Test {
 protected:
  /// Otherwise much of the time goes into giving memory back to the kernel and asking for it again.
  static void SetUpTestSuite() {
    ::mallopt(M_MMAP_THRESHOLD, 32 * mib);   // NOLINT(concurrency-mt-unsafe)
    ::mallopt(M_TRIM_THRESHOLD, 512 * mib);  // NOLINT(concurrency-mt-unsafe)
  }

  const uint32_t first_seed = test_knob("KLOG_TEST_SEED", 0);
  const uint32_t seeds = test_knob("KLOG_TEST_SEEDS", usual_seeds);
};

TEST_F(Simulation, LosesNothingAcknowledgedAndHeals) {
  const Deadline began = steady_now();
  std::map<std::string, int64_t> counts;
  for (uint32_t seed = first_seed; seed - first_seed < seeds; ++seed) {
    const Trace trace = run_seed(seed);
    if (!trace.violation().empty()) {
      // One trace is enough to begin with. The other seeds show how common each failure is.
      if (!HasFailure()) fmt::print("{}", report_of(seed, trace));
      ADD_FAILURE() << "seed " << seed << ": " << trace.violation();
    } else if (seeds == 1) {
      fmt::print("{}", trace.text());
    }
    for (const auto& [event, count] : trace.counts()) counts[event] += count;
  }
  const std::chrono::duration<double, std::ratio<60>> minutes = steady_now() - began;
  fmt::print("{} seeds, {:.0f} a minute\n", seeds, seeds / minutes.count());
  for (const auto& [event, count] : counts) fmt::print("{:>9}  {}\n", count, event);

  // Runs in which nothing happens would prove nothing.
  if (seeds < 10) return;
  EXPECT_GT(counts["acknowledged records"], 50 * seeds);
  EXPECT_GT(counts["consumed records"], 50 * seeds);
  EXPECT_GT(counts["acknowledged commits"], 3 * seeds);
  int64_t faults = 0;
  for (const std::string& name : fault_names()) faults += counts[name];
  EXPECT_GT(faults, 2 * seeds);
  if (seeds < seeds_for_every_fault) return;
  for (const std::string& name : fault_names()) EXPECT_GT(counts[name], seeds / 50) << name;
  EXPECT_GT(counts["lost messages"], seeds / 50);
  EXPECT_GT(counts["early removals"], seeds / 5);
  EXPECT_GT(counts["wrong removals"], seeds / 50);
  EXPECT_GT(counts["lost fetch sessions"], seeds / 5);
  EXPECT_GT(counts["committed transactions"], 2 * seeds);
  EXPECT_GT(counts["aborted transactions"], seeds / 2);
  EXPECT_GT(counts["abandoned transactions"], seeds / 4);
  EXPECT_GT(counts["delayed requests"], 2 * seeds);
  EXPECT_GT(counts["truncations"], seeds / 20);
}

TEST_F(Simulation, ReplaysASeedExactly) {
  std::vector<Trace> traces(std::max(seeds / 20, 2U));
  for (uint32_t index = 0; index < traces.size(); ++index) traces[index] = run_seed(first_seed + index);
  EXPECT_NE(traces[0].digest(), traces[1].digest());
  // In another order, so that each finds the heap and all static data in another state.
  for (auto index = static_cast<uint32_t>(traces.size()); index-- > 0;) {
    const Trace again = run_seed(first_seed + index);
    ASSERT_EQ(again.text(), traces[index].text()) << "seed " << first_seed + index;
    ASSERT_EQ(again.digest(), traces[index].digest()) << "seed " << first_seed + index;
  }
}

}  // namespace
}  // namespace klog::test
