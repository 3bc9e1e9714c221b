#include "tests/cluster/simulation.h"

#include <gtest/gtest.h>

#include "tests/support/test_knob.h"

namespace klog::test {
namespace {

uint32_t seed_count() {
#ifdef __SANITIZE_ADDRESS__
  constexpr uint32_t usual = 100;
#else
  constexpr uint32_t usual = 3000;
#endif
  return test_knob("KLOG_TEST_SEEDS", usual);
}

TEST(Simulation, NoCommittedRecordIsLostAndReplicasConverge) {
  const uint32_t seeds = seed_count();
  SimulationResult total;
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    const SimulationResult result = simulate(seed);
    ASSERT_EQ(result.violation, "") << "seed " << seed;
    total.committed += result.committed;
    total.elections += result.elections;
    total.truncations += result.truncations;
    total.moves += result.moves;
  }
  // A run in which nothing happens would prove nothing.
  EXPECT_GT(total.committed, 10 * seeds);
  EXPECT_GT(total.elections, 3 * seeds);
  EXPECT_GT(total.truncations, seeds / 4);
  EXPECT_GT(total.moves, seeds);
}

TEST(Simulation, NoticesEachBrokenRule) {
  for (const Sabotage sabotage : {Sabotage::confirm_unsynced, Sabotage::ignore_epochs,
                                  Sabotage::hide_wiped_disk, Sabotage::skip_truncation}) {
    uint32_t seed = 0;
    while (seed < 3000 && simulate(seed, sabotage).violation.empty()) ++seed;
    EXPECT_LT(seed, 3000) << "sabotage " << static_cast<int>(sabotage);
  }
}

}  // namespace
}  // namespace klog::test
