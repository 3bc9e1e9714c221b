#include "libklog/storage/replica/stale_records.h"

#include "libklog/format/record_decoder.h"
#include "libklog/format/thinned_batch.h"
#include "libklog/storage/compaction/segment_swap.h"
#include "libklog/storage/partition/log_bounds.h"
#include "libklog/storage/partition/partition_reader.h"
#include "libklog/storage/segment/segment_rewrite.h"
#include "libklog/storage/segment/transaction_index_file.h"

namespace klog {
namespace {

/// Which records of the copy stay although the fresh copy lacks them.
struct SparedRecords {
  Offset below;
  bool keyless = false;
  bool tombstones_and_markers = false;

  bool contains(const Batch& batch, const Record& record) const {
    if (record.offset < below) return true;
    if (!record.key) return keyless && !batch.is_transactional();
    return tombstones_and_markers && (batch.is_control() || !record.value);
  }
};

/// Holds one segment of the copy against the fresh copy, batch by batch.
class StaleRecordFilter {
 public:
  StaleRecordFilter(const PartitionDirectory& copy, const PartitionDirectory& fresh, OffsetRange segment,
                    SparedRecords spared)
      : end_(segment.end), spared_(spared), copy_(copy), fresh_(fresh) {
    copy_.seek(segment.start);
    fresh_.seek(segment.start);
    ahead_ = fresh_.next();
  }

  /// What stays of the next batch of which anything stays. It is valid until the next call.
  std::optional<Batch> next() {
    while (const auto own = copy_.next()) {
      if (own->batch.last_offset() >= end_) break;
      const std::optional<Batch> kept = filter(own->batch);
      has_changed_ = has_changed_ || !kept || kept->bytes() != own->batch.bytes();
      if (kept) return kept;
    }
    return std::nullopt;
  }

  bool has_changed() const { return has_changed_; }

 private:
  /// Compaction never moves a record into another batch, so only the last fresh batch that ends no later than
  /// `own` can share records with it.
  std::optional<Batch> counterpart_of(const Batch& own) {
    counterpart_.clear();
    for (; ahead_ && ahead_->batch.last_offset() <= own.last_offset(); ahead_ = fresh_.next())
      counterpart_ = ahead_->batch.bytes();
    return counterpart_.empty() ? std::nullopt : std::optional(Batch(counterpart_));
  }

  std::vector<Offset> offsets_in(const std::optional<Batch>& batch) {
    std::vector<Offset> offsets;
    if (!batch) return offsets;
    decoder_.open(*batch);
    for (Record record; decoder_.next(record);) offsets.push_back(record.offset);
    return offsets;
  }

  std::optional<Batch> filter(const Batch& own) {
    const std::optional<Batch> sources = counterpart_of(own);
    if (own.next_offset() <= spared_.below || (sources && sources->bytes() == own.bytes())) return own;
    const std::vector<Offset> alive = offsets_in(sources);
    std::optional<Offset> base = own.is_legacy() ? std::nullopt : std::optional(own.base_offset());
    int32_t records = 0;
    int32_t shared = 0;
    kept_.clear(own.delete_horizon());
    decoder_.open(own);
    for (Record record; decoder_.next(record); ++records) {
      base = base.value_or(record.offset);
      const bool is_alive = std::ranges::binary_search(alive, record.offset);
      if (is_alive) ++shared;
      if (is_alive || spared_.contains(own, record))
        kept_.add_at(static_cast<int32_t>(record.offset - *base), record);
    }
    const bool equals_source = sources && sources->last_offset() == own.last_offset() &&
                               kept_.count() == shared && shared == std::ssize(alive);
    if (equals_source) return sources;
    if (kept_.empty()) return std::nullopt;
    if (kept_.count() == records) return own;
    return seal_thinned_batch(own, kept_, {base.value_or(own.base_offset()), own.next_offset()},
                              own.delete_horizon().has_value(), scratch_);
  }

  Offset end_;
  SparedRecords spared_;
  PartitionReader copy_;
  PartitionReader fresh_;
  std::optional<FetchedBatch> ahead_;  ///< The fresh copy's next batch.
  std::string counterpart_;
  bool has_changed_ = false;
  RecordDecoder decoder_;
  BatchBuilder kept_;
  ByteBuffer scratch_;
};

bool finds_stale_records(StaleRecordFilter filter) {
  while (!filter.has_changed() && filter.next()) {
  }
  return filter.has_changed();
}

void replace_segment(PartitionAccess& access, const FollowerSetup& setup, const SegmentOutline& input,
                     StaleRecordFilter filter) {
  SegmentRewrite output(setup.partition.fs(), input.segment, setup.settings.index_interval_bytes);
  std::vector<Offset> markers;
  while (const auto batch = filter.next()) {
    output.append(*batch);
    if (batch->is_control() && batch->record_count() != 0) markers.push_back(batch->last_offset());
  }
  output.finish(input.modified);
  output.install([&](const auto& rename) {
    const FileLock writing = access.lock(PartitionLock::write);
    PartitionState state = access.state();
    check_fence(setup.partition, state, setup.fence, Role::follower);
    if (std::exchange(state.gaps_below, std::max(state.gaps_below, input.end)) < input.end)
      access.store(state);
    rename();
  });
  // Without the marker, Kafka's consumers would take the producer's later transactions for aborted too.
  std::vector<AbortedTransaction> aborted = read_transaction_index(setup.partition.fs(), input.segment);
  const auto lacks_marker = [&](const AbortedTransaction& entry) {
    return !std::ranges::binary_search(markers, entry.last_offset);
  };
  if (std::erase_if(aborted, lacks_marker) == 0) return;
  const FileLock writing = access.lock(PartitionLock::write);
  replace_transaction_index(setup.partition.fs(), input.segment, aborted);
}

}  // namespace

void remove_stale_records(const FollowerSetup& setup, const PartitionDirectory& fresh) {
  const PartitionDirectory& copy = setup.partition;
  PartitionAccess access(copy, setup.claim, setup.notify);
  const FileLock maintaining = access.lock(PartitionLock::maintenance);
  const LogOutline log = outline_log(copy, setup.settings);
  if (!log.state.merging.empty()) finish_merge(access, log);
  const Offset start = find_log_start(fresh);
  const SparedRecords spared{.below = start,
                             .keyless = setup.keeps_old,
                             .tombstones_and_markers = setup.keeps_old && find_log_start(copy) < start};
  with_rewrites(copy.fs(), copy.directory(), [&] {
    for (const SegmentOutline& input : log.closed) {
      const OffsetRange offsets{input.segment.base, input.end};
      if (input.end > start && finds_stale_records({copy, fresh, offsets, spared}))
        replace_segment(access, setup, input, {copy, fresh, offsets, spared});
    }
  });
}

}  // namespace klog
