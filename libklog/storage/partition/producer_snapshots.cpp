#include "libklog/storage/partition/producer_snapshots.h"

#include <algorithm>

#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

Path snapshot_path(const PartitionDirectory& partition, Offset offset) {
  return partition.directory() / segment_file_name(offset, suffix::producer_snapshot);
}

/// Newest first.
std::vector<Offset> snapshots_among(std::span<const DirectoryEntry> entries) {
  std::vector<Offset> offsets;
  for (const DirectoryEntry& entry : entries) {
    const auto name = parse_segment_file_name(entry.name);
    if (name && name->suffix == suffix::producer_snapshot) offsets.push_back(name->base);
  }
  std::ranges::sort(offsets, std::greater());
  return offsets;
}

}  // namespace

std::optional<PlacedSnapshot> read_newest_snapshot(const PartitionDirectory& partition,
                                                   const PartitionState& state,
                                                   std::span<const DirectoryEntry> entries, Offset first,
                                                   Offset last) {
  for (const Offset offset : snapshots_among(entries)) {
    if (offset < first || offset > last) continue;
    ProducerSnapshot producers;
    const bool is_readable = best_effort("an older snapshot or the log tells the same", [&] {
      producers = decode_producer_snapshot(
          read_whole_file(partition.fs(), snapshot_path(partition, offset)).value_or(""));
    });
    // Compaction may have removed the marker of a transaction that was open here, with all its batches.
    const bool may_lack_marker =
        offset < state.purged_below &&
        std::ranges::any_of(producers, [](const auto& one) { return one.open_transaction.has_value(); });
    if (is_readable && !may_lack_marker) return PlacedSnapshot{offset, std::move(producers)};
  }
  return std::nullopt;
}

void store_snapshot(const PartitionDirectory& partition, const PlacedSnapshot& snapshot,
                    std::string_view temporary) {
  FileSystem& fs = partition.fs();
  replace_whole_file(fs, snapshot_path(partition, snapshot.offset),
                     encode_producer_snapshot(snapshot.producers), partition.directory() / temporary);
  const std::vector<DirectoryEntry> entries = fs.list(partition.directory());
  const std::vector<Segment> segments = segments_among(partition.directory(), entries);
  for (const Offset offset : snapshots_among(entries)) {
    if (offset < snapshot.offset && !std::ranges::binary_search(segments, offset, {}, &Segment::base))
      fs.remove(snapshot_path(partition, offset));
  }
}

bool has_own_snapshot(const PartitionDirectory& partition) {
  FileSystem& fs = partition.fs();
  return !partition.belongs_to_kafka() && !fs.exists(partition.directory() / file_name::epoch_checkpoint) &&
         !snapshots_among(fs.list(partition.directory())).empty();
}

void remove_snapshots_above(const PartitionDirectory& partition, Offset end) {
  FileSystem& fs = partition.fs();
  bool has_removed = false;
  for (const Offset offset : snapshots_among(fs.list(partition.directory()))) {
    if (offset > end && fs.remove(snapshot_path(partition, offset))) has_removed = true;
  }
  if (has_removed) fs.sync_directory(partition.directory());
}

}  // namespace klog
