#pragma once

#include <cstdint>
#include <string>

namespace klog::test {

/// A rule of the protocol that the simulated brokers break, to show that the checks would notice.
enum class Sabotage { none, confirm_unsynced, ignore_epochs, hide_wiped_disk, skip_truncation };

struct SimulationResult {
  std::string
      violation;  ///< Empty if the contract has held after every step, and the replicas have converged.
  int64_t committed = 0;
  int64_t elections = 0;
  int64_t truncations = 0;
  int64_t moves = 0;
};

/// Runs one partition on four brokers. The decisions are the product's: reconcile(), rejoin(), begin_move(),
/// Leadership and EpochHistory. ZooKeeper, the disks, the network and the clock are simulated: views are
/// stale, messages and writes are late, lost or repeated, brokers are cut off, killed, lose power or lose
/// their disks.
SimulationResult simulate(uint32_t seed, Sabotage sabotage = Sabotage::none);

}  // namespace klog::test
