#include "libklog/storage/partition/durability.h"

#include "libklog/storage/partition/partition_writer.h"

namespace klog {
namespace {

bool is_synced_below(Offset offset, const PartitionDirectory& partition) {
  const auto tail_checkpoint = partition.tail_checkpoint(partition.state());
  return offset <= (tail_checkpoint ? tail_checkpoint->synced.next_offset : Offset(0));
}

void sync_last_segment(const PartitionDirectory& partition) {
  if (const auto segments = partition.segments(); !segments.empty())
    partition.fs().open(segments.back().log, OpenMode::read)->sync();
  partition.fs().sync_directory(partition.directory());
}

}  // namespace

bool make_durable_below(Offset offset, const PartitionDirectory& partition, const WriteClaim& claim,
                        const Notify& notify) {
  if (is_synced_below(offset, partition)) return true;
  try {
    return offset <= PartitionWriter(PartitionAccess(partition, claim, notify), TopicSettings()).sync_all();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::not_found) return false;
    if (error.code() != ErrorCode::not_permitted) throw;
  }
  // Someone who may only read the partition can sync it too, but cannot tell the others.
  sync_last_segment(partition);
  return true;
}

void sync_as_reader(Offset offset, const PartitionDirectory& partition) {
  if (is_synced_below(offset, partition)) return;
  if (partition.state().sync_failed)
    fail(ErrorCode::damaged, "{}: a sync has failed; run klog-check --repair", partition.directory());
  sync_last_segment(partition);
}

}  // namespace klog
