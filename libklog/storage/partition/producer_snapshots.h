#pragma once

#include <optional>
#include <span>

#include "libklog/format/producer_snapshot.h"
#include "libklog/storage/directory/partition_directory.h"

// The .snapshot files of a partition. klog stores one only for an offset below which the log and its
// .txnindex files are on the disk, so no power cut makes it wrong.

namespace klog {

struct PlacedSnapshot {
  Offset offset;  ///< The snapshot tells of the log below this offset.
  ProducerSnapshot producers = {};
};

/// Returns the newest snapshot among a partition's directory `entries` that is intact, and whose offset lies
/// between `first` and `last`, both included.
std::optional<PlacedSnapshot> read_newest_snapshot(const PartitionDirectory& partition,
                                                   const PartitionState& state,
                                                   std::span<const DirectoryEntry> entries, Offset first,
                                                   Offset last);

/// Stores a snapshot by way of the name `temporary`, whose lock the caller holds. It removes the earlier
/// snapshots that lie amid a segment.
void store_snapshot(const PartitionDirectory& partition, const PlacedSnapshot& snapshot,
                    std::string_view temporary);

/// For a partition whose state is lost: whether it has a snapshot that no broker has written.
bool has_own_snapshot(const PartitionDirectory& partition);

/// Durably removes the snapshots of offsets above `end`.
void remove_snapshots_above(const PartitionDirectory& partition, Offset end);

}  // namespace klog
