#pragma once

#include "libklog/storage/repair/repair.h"
#include "tests/support/logs.h"

// Short ways to check and repair the partition `data/t-0`.

namespace klog::test {

// The sanitizers make each try ten times as slow, so they get a sample.
#ifdef __SANITIZE_ADDRESS__
constexpr int fault_stride = 7;
#else
constexpr int fault_stride = 1;
#endif

/// Warnings and damage, without the notes.
Findings check(FileSystem& fs);
Findings repair(FileSystem& fs, RepairOptions options = {});
Strings sentences_of(const Findings& findings);

/// Nine records "v0" to "v8" with rising times, a batch each, in segments at 0, 3 and 6 that index every
/// batch.
void make_small_partition(MemoryFileSystem& fs);
constexpr size_t small_batch_bytes = 70;

struct Salvaged {
  Entries entries;
  bool met_damage = false;
};
/// As with --skip-damaged.
Salvaged read_skipping_damage(FileSystem& fs);

/// Makes `data` a broker's log directory.
void give_to_kafka(MemoryFileSystem& fs);

}  // namespace klog::test
