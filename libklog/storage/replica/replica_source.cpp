#include "libklog/storage/replica/replica_source.h"

#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/partition/partition_reader.h"

namespace klog {
namespace {

constexpr int64_t bytes_worth_reserving = 64 * kib;

void gather(const PartitionDirectory& partition, const ReplicaPosition& position, int64_t max_bytes,
            ReplicaNews& news) {
  PartitionReader reader(partition);
  const bool compares = position.last_crc >= 0 && position.end > news.log_start;
  reader.seek(compares ? position.end - 1 : news.through);
  while (const auto fetched = reader.next()) {
    const Batch& batch = fetched->batch;
    if (compares && batch.base_offset() < position.end) {
      news.last_batch_differs = batch.next_offset() != position.end || batch.crc() != position.last_crc;
      if (news.last_batch_differs) return;
      continue;
    }
    const int64_t size = std::ssize(news.batches);
    if (batch.next_offset() > news.end || (size > 0 && size + batch.size() > max_bytes)) {
      if (batch.base_offset() >= news.end && batch.knows_base_offset()) news.through = news.end;
      return;
    }
    if (size + batch.size() > bytes_worth_reserving && size < max_bytes)
      news.batches.room(std::min(max_bytes - size, 64 * mib));
    news.batches.append(batch.bytes());
    news.through = batch.next_offset();
    if (news.through == news.end || std::ssize(news.batches) >= max_bytes) return;
  }
  // A copy may end in a hole. The reader stops before it, and only the empty last segment tells where it
  // ends.
  const std::vector<Segment> segments =
      reader.position() < news.end ? partition.segments() : std::vector<Segment>();
  const Offset reached = std::max(reader.position(), segments.empty() ? Offset(0) : segments.back().base);
  news.through = std::max(news.through, std::min(reached, news.end));
}

ReplicaNews read_once(const PartitionDirectory& partition, const ReplicaPosition& position, Offset below,
                      int64_t max_bytes) {
  ReplicaNews news;
  const LogEnd end = find_log_end(partition);
  news.log_start = std::min(find_log_start(partition), end.offset);
  news.end = std::max(news.log_start, std::min(end.offset, below));
  news.through = std::max(position.end, news.log_start);
  if (position.end > news.log_start) {
    news.diverging =
        read_epoch_history(partition, end.offset).divergence(position.last_epoch, position.end, end.offset);
  }
  // A log that has lost its end must not make others cut theirs.
  if (news.diverging && end.damaged)
    fail(ErrorCode::damaged, "{} is damaged near its end, offset {}", partition.directory(), end.offset);
  if (news.diverging || max_bytes <= 0 || (news.through >= news.end && !end.damaged)) return news;
  try {
    gather(partition, position, max_bytes, news);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged || news.batches.empty()) throw;
  }
  return news;
}

}  // namespace

ReplicaNews read_for_replica(const PartitionDirectory& partition, const ReplicaPosition& position,
                             Offset below, int64_t max_bytes) {
  for (PartitionState before = partition.state();;) {
    ReplicaNews news = read_once(partition, position, below, max_bytes);
    PartitionState after = partition.state();
    // Retention that passed the reader would look like a gap.
    const bool skips = news.batches.empty() ? news.through > position.end
                                            : Batch(news.batches.view()).base_offset() > position.end;
    if (after.generation == before.generation && after.purge_id == before.purge_id &&
        (!skips || find_log_start(partition) <= news.log_start || news.log_start == news.end)) {
      news.purged_below = after.purged_below;
      news.purge_id = after.purge_id;
      return news;
    }
    before = std::move(after);
  }
}

std::optional<ReplicaNews> read_on_for_replica(const PartitionDirectory& partition, Bookmarks& bookmarks,
                                               const LogExtent& extent, Offset from, int64_t max_bytes,
                                               const FileOffer& offer) {
  if (!extent.tail || from < extent.start || from >= extent.end || max_bytes <= 0) return std::nullopt;
  Bookmarks::ReadRequest request{.offsets = {from, extent.end},
                                 .max_bytes = max_bytes,
                                 .takes_file = from < offer.committed,
                                 .epochs = offer.epochs,
                                 .takes_transactions_below = Offset::max()};
  auto run = bookmarks.read(partition, request);
  // The run may not simply stop at the committed offset, or a follower would never catch up with a busy
  // leader.
  if (run && run->file && run->end > offer.committed) {
    request.takes_file = false;
    run = bookmarks.read(partition, request);
  }
  if (!run) return std::nullopt;
  const PartitionState state = partition.state();
  if (state.revision != extent.tail->revision) return std::nullopt;
  ReplicaNews news;
  news.batches = std::move(run->bytes);
  news.log_start = extent.start;
  news.end = extent.end;
  news.through = run->end;
  news.purged_below = state.purged_below;
  news.purge_id = state.purge_id;
  if (run->file) news.in_file = std::move(*run);
  return news;
}

}  // namespace klog
