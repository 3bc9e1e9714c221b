#include "libklog/storage/partition/log_extent.h"

#include <algorithm>

#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/partition/log_tail.h"
#include "libklog/storage/partition/transaction_cache.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {
namespace {

/// File times are coarse, so a directory that has just been changed may be changed again under the same one.
constexpr Duration file_time_step{20};

/// What the tail checkpoint says, if the files' sizes and times bear it out. Its `start` is not known.
std::optional<LogExtent> checkpointed_extent(const PartitionDirectory& partition) {
  const PartitionState state = partition.state();
  const auto tail_checkpoint = partition.tail_checkpoint(state);
  const auto directory = partition.fs().info(partition.directory());
  if (!tail_checkpoint || !directory || !end_is_intact(*tail_checkpoint, *directory) ||
      wall_clock() < directory->modified + file_time_step)
    return std::nullopt;
  const SegmentProgress& end = tail_checkpoint->end;
  const auto log = partition.fs().info(Segment(partition.directory(), end.base).log);
  if (!log || FilePosition(log->size) != end.size) return std::nullopt;
  const Offset committed =
      state.in_cluster ? std::min(tail_checkpoint->high_watermark, end.next_offset) : end.next_offset;
  return LogExtent{.start = {},
                   .stable = committed,
                   .high_watermark = committed,
                   .end = end.next_offset,
                   .tail = {{state.revision, directory->id, directory->modified, end.base, end.size,
                             log->modified, log->modified, state.has_transactions}}};
}

bool has_only_grown(const LogExtent::Tail& before, const LogExtent::Tail& now) {
  return now.revision == before.revision && now.directory == before.directory &&
         now.directory_modified == before.directory_modified && now.base == before.base &&
         (now.size > before.size ||
          (now.size == before.size && now.modified >= before.modified && now.modified <= before.modified_by));
}

/// Only a marker ends a transaction here, also that of a writer on a path who has died. A server's consumers
/// learn outcomes from nothing else.
Offset find_stable(const PartitionDirectory& partition, const LogExtent& extent,
                   TransactionCache* transactions) {
  std::optional<TransactionCache> own;
  TransactionCache& cache = transactions != nullptr ? *transactions : own.emplace();
  std::optional<Offset> stable = cache.last_stable_offset(extent.high_watermark, extent.end);
  if (!stable) stable = cache.catch_up(partition).first_offset;
  return std::clamp(stable.value_or(extent.high_watermark), extent.start, extent.high_watermark);
}

}  // namespace

LogExtent find_extent(const PartitionDirectory& partition, TransactionCache* transactions) {
  // First, so that whatever happens during the rest shows as a change later.
  const auto checkpointed = checkpointed_extent(partition);
  const Offset start = find_log_start(partition);
  const Offset committed = partition.committed_below(partition.state());
  const LogEnd found = find_log_end(partition);
  // Any bounds would pass for those of an empty log.
  if (const auto lost = found.damaged ? find_lost_directory(partition) : std::nullopt) lost->raise();
  const Offset end = std::max(start, found.offset);
  const Offset high_watermark = std::clamp(committed, start, end);
  LogExtent extent{start, high_watermark, high_watermark, end, found.damaged};
  // After the end is known, since a writer announces a transaction before its first batch.
  const bool has_transactions = may_hold_transactions(partition);
  if (has_transactions && transactions != nullptr)
    transactions->forget_if_outdated(partition, {start, found.offset});
  if (has_transactions && found.offset > Offset(0))
    extent.stable = find_stable(partition, extent, transactions);
  if (checkpointed && checkpointed->end == end && !found.damaged &&
      checkpointed->tail->has_transactions == has_transactions)
    extent.tail = checkpointed->tail;
  return extent;
}

LogExtent update_extent(const PartitionDirectory& partition, const LogExtent& earlier,
                        TransactionCache* transactions) {
  auto extent = earlier.tail ? checkpointed_extent(partition) : std::nullopt;
  if (!extent || !has_only_grown(*earlier.tail, *extent->tail)) return find_extent(partition, transactions);
  extent->start = earlier.start;
  extent->stable = extent->high_watermark = std::max(extent->high_watermark, earlier.start);
  if (extent->tail->has_transactions) extent->stable = find_stable(partition, *extent, transactions);
  return *extent;
}

}  // namespace klog
