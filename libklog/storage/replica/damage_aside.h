#pragma once

#include "libklog/storage/partition/partition.h"
#include "libklog/storage/write_claim.h"

namespace klog {

/// For a follower that will copy again. Reads the whole log; the first damaged segment and all later ones
/// become side files, after which the partition is writable. A damaged state file is replaced by that of a
/// follower without a topic id, and costs a cluster's replica all its segments. Returns false if it found no
/// damage.
bool set_damage_aside(const Partition& partition, const WriteClaim& claim, const Notify& notify);

}  // namespace klog
