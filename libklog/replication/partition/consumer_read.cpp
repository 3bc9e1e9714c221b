#include "libklog/replication/partition/consumer_read.h"

#include "libklog/format/batch_builder.h"
#include "libklog/protocol/api_error.h"
#include "libklog/storage/partition/visible_reader.h"

namespace klog {
namespace {

/// A fetch passes over no more aborted bytes than this, so that one huge transaction takes no thread for
/// long.
constexpr int64_t max_aborted_bytes_passed = 64 * mib;

/// The log goes on at `offset`, or else in its active segment, which may be empty and begin later.
Offset end_of_gap_at(const PartitionDirectory& partition, Offset offset) {
  const std::vector<Segment> segments = partition.segments();
  PartitionReader reader(partition);
  reader.seek(offset);
  return segments.empty() || reader.next() ? offset : std::max(offset, segments.back().base);
}

/// To a consumer an empty answer only means "not now". So a gap at the end of what it may see is sent as a
/// batch without records, as compaction leaves one.
void fill_gap(OffsetRange gap, ConsumerRead& read) {
  if (gap.end <= gap.start) return;
  BatchBuilder no_records;
  ByteBuffer scratch;
  BatchEditor batch(no_records.finish({Codec::none}, scratch));
  batch.set_base_offset(gap.start);
  batch.set_last_offset_delta(static_cast<int32_t>(std::min<int64_t>(gap.size() - 1, INT32_MAX)));
  batch.set_leader_epoch(LeaderEpoch(-1));
  batch.seal();
  read.batches.bytes.append(batch.view().bytes());
  read.batches.size = batch.view().size();
  read.skips_offsets = read.fills_gap = true;
}

/// Tells which batches below the last stable offset are aborted. What one fetch has found out of a long
/// transaction spares the later ones the search for its marker.
class AbortedBatches {
 public:
  explicit AbortedBatches(LogView& view) : view_(view) {}

  bool contains(const Batch& batch) {
    if (!batch.is_transactional() || batch.is_control()) return false;
    if (const auto known = view_.transactions().outcome_of(batch)) return known != ControlType::commit;
    if (!outcomes_) outcomes_.emplace(view_.directory(), /*skip_damage=*/false);
    const auto marker = outcomes_->marker_of(batch);
    if (marker) view_.transactions().remember(batch, marker->offset, marker->type);
    return !marker || marker->type != ControlType::commit;
  }

 private:
  LogView& view_;
  std::optional<TransactionOutcomes> outcomes_;
};

/// The slow way, across gaps, transactions and segments.
ConsumerRead read_visible(LogView& view, const ReadRequest& request, Offset end) {
  ConsumerRead read{{end}};
  Bookmarks::Run& run = read.batches;
  // A consumer that waits at an open transaction must hear of damage behind it, which may hide the marker.
  const bool is_held_back = request.only_committed && request.offset >= end;
  VisibleReader reader(view.directory(), is_held_back ? Isolation::committed : Isolation::uncommitted, {},
                       &view.transactions());
  AbortedBatches aborted(view);
  int64_t aborted_bytes = 0;
  reader.seek(request.offset);
  try {
    for (auto next = reader.next(); next && next->from < end; next = reader.next()) {
      const Batch& batch = next->batch;
      if (request.only_committed && aborted.contains(batch)) {
        aborted_bytes += batch.size();
        if (aborted_bytes < max_aborted_bytes_passed) continue;
        run.end = batch.next_offset();
        if (run.size == 0) fill_gap({request.offset, run.end}, read);
        break;
      }
      if ((run.size > 0 || !request.needs_one) && run.size + batch.size() > request.max_bytes) {
        run.end = next->from;
        break;
      }
      if (batch.codec() == Codec::zstd && !request.takes_zstd)
        refuse(KafkaError::unsupported_compression_type, "zstd needs Fetch v10");
      if (run.size == 0) read.skips_offsets = std::max(next->from, batch.base_offset()) > request.offset;
      run.bytes.append(batch.bytes());
      run.size += batch.size();
      run.records += batch.record_count().value_or(1);
      if (batch.next_offset() >= end) break;
    }
    if (run.size == 0 && run.end == end)
      fill_gap({request.offset, std::min(end_of_gap_at(view.directory(), reader.position()), end)}, read);
  } catch (const Error&) {
    if (run.size == 0)
      throw;  // Otherwise the next fetch meets the error, once the good batches are delivered.
  }
  return read;
}

}  // namespace

Offset transactions_shown_below(LogView& view, const ReadRequest& request) {
  return request.only_committed ? view.transactions().committed_run_from(request.offset) : Offset::max();
}

ConsumerRead read_for_consumer(LogView& view, const ReadRequest& request, Offset end,
                               const EpochHistory* epochs) {
  const Bookmarks::ReadRequest plain{{request.offset, end},
                                     request.max_bytes,
                                     request.needs_one,
                                     request.takes_file,
                                     epochs,
                                     transactions_shown_below(view, request)};
  auto run = request.takes_zstd ? view.bookmarks().read(view.directory(), plain) : std::nullopt;
  ConsumerRead read = run ? ConsumerRead{std::move(*run)} : read_visible(view, request, end);
  if (epochs != nullptr) epochs->restore_epochs(read.batches.bytes.span());
  return read;
}

}  // namespace klog
