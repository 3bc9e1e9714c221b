#include "libklog/storage/compaction/segment_cleaner.h"

#include "libklog/format/local_producer.h"
#include "libklog/format/thinned_batch.h"

namespace klog {
namespace {

void account(const Batch& kept, CleanedSegment& cleaned) {
  cleaned.bytes += kept.size();
  cleaned.last_offset = kept.last_offset();
  if (kept.max_timestamp() < Timestamp()) return;
  cleaned.oldest = std::min(cleaned.oldest, kept.max_timestamp());
  cleaned.newest = std::max(cleaned.newest, kept.max_timestamp());
}

/// How long a marker stays after the last batch of its transaction has gone. An internal topic may get one
/// for each commit, and is replayed whole by readers that take no pause. In a cluster, a follower that is
/// away for longer copies the partition afresh.
Duration marker_retention_of(const CompactionJob& job) {
  const Duration retention = job.settings.delete_retention;
  if (!is_internal_topic(job.partition.id().topic) || job.partition.belongs_to_kafka()) return retention;
  return std::min<Duration>(retention,
                            job.log.state.in_cluster ? std::chrono::hours(1) : std::chrono::minutes(1));
}

}  // namespace

SegmentCleaner::SegmentCleaner(const CompactionJob& job, SurvivorIndex& survivor_index)
    : job_(job),
      survivor_index_(survivor_index),
      in_transaction_before_(job.inputs().size() + 1),
      marker_retention_(marker_retention_of(job)) {}

CleanedSegment SegmentCleaner::clean(size_t index, StageMeter& meter, const Take& take) {
  if (index < survivor_index_.first_numbers.size()) next_number_ = survivor_index_.first_numbers[index];
  in_transaction_ = in_transaction_before_[index];
  CleanedSegment cleaned;
  InputReader reader(job_, job_.inputs()[index], meter);
  while (const auto batch = reader.next_batch()) {
    const auto kept = clean_batch(reader, *batch, cleaned);
    cleaned.differs = cleaned.differs || !kept || kept->bytes().data() != batch->bytes().data();
    if (batch->is_control() && (!kept || kept->record_count() == 0))
      cleaned.removed_markers.push_back(batch->base_offset());
    if (!kept) continue;
    account(*kept, cleaned);
    take(*kept);
  }
  in_transaction_before_[index + 1] = in_transaction_;
  return cleaned;
}

/// Returns `batch` itself if it loses nothing.
std::optional<Batch> SegmentCleaner::clean_batch(InputReader& reader, const Batch& batch,
                                                 CleanedSegment& cleaned) {
  if (survivor_index_.is_deleted(batch) && !survivor_index_.is_beyond(batch)) return std::nullopt;
  if (batch.is_control() && !is_spent_marker(batch)) return batch;
  if (batch.is_transactional() && !batch.is_control()) in_transaction_.insert(batch.producer().id);

  const int64_t first_number = next_number_;
  std::optional<Timestamp> horizon = batch.delete_horizon();
  CleanedRecords records = clean_records(reader, batch, horizon);
  if (records.keeps_tombstone && !horizon) {
    // The timestamps are stored as distances from the horizon, so the records must be encoded again.
    horizon = next_horizon(batch);
    reader.rewind();
    next_number_ = first_number;
    records = clean_records(reader, batch, horizon);
    ++cleaned.new_horizons;
  }
  if (records.keeps_tombstone) {
    // A tombstone that has outlived its horizon is looked at again after another delete.retention.ms.
    const Timestamp due = *horizon > job_.options.now ? *horizon : next_horizon(batch);
    cleaned.earliest_horizon = std::min(cleaned.earliest_horizon, due);
  }
  cleaned.kept += builder_.count();
  cleaned.losses += records.losses;
  cleaned.purged_below = std::max(cleaned.purged_below, records.purged_below);

  if (builder_.empty() && !stays_when_empty(batch)) return std::nullopt;
  if (records.losses.total() == 0 && horizon == batch.delete_horizon()) return batch;
  return seal_thinned_batch(batch, builder_, {*records.first_offset, records.last_offset + 1},
                            horizon.has_value(), compressed_);
}

Timestamp SegmentCleaner::next_horizon(const Batch& batch) const {
  const Duration retention = batch.is_control() ? marker_retention_ : job_.settings.delete_retention;
  const Timestamp now = job_.options.now;
  return now + std::min(retention, Timestamp::max() - now);
}

bool SegmentCleaner::is_needed(const Record& tombstone) const {
  return job_.options.is_needed && job_.options.is_needed(tombstone);
}

/// Whether a control batch ends a transaction of which no batch was left when this run began.
bool SegmentCleaner::is_spent_marker(const Batch& batch) {
  return batch.is_transactional() && !survivor_index_.is_beyond(batch) &&
         in_transaction_.erase(batch.producer().id) == 0;
}

SegmentCleaner::CleanedRecords SegmentCleaner::clean_records(InputReader& reader, const Batch& batch,
                                                             std::optional<Timestamp> horizon) {
  const bool compacts = !survivor_index_.is_beyond(batch);
  const bool is_marker = batch.is_control();
  // Only a horizon that an earlier run has stored counts: by then the older records were durably gone.
  const bool has_expired = batch.delete_horizon() && job_.options.now >= *batch.delete_horizon();
  CleanedRecords records;
  builder_.clear(horizon);
  for (auto run = reader.next_records(); !run.empty(); run = reader.next_records()) {
    if (!records.first_offset)
      records.first_offset = batch.is_legacy() ? run.front().offset : batch.base_offset();
    records.last_offset = std::max(batch.last_offset(), run.back().offset);
    for (const Record& record : run) {
      const bool is_replaced = compacts && !is_marker && !survivor_index_.survivors.contains(next_number_++);
      const bool is_tombstone = compacts && (is_marker || (record.key && !record.value));
      if (!is_marker && job_.options.erases(record, batch.leader_epoch())) {
        ++records.losses.erased;
      } else if (is_replaced) {
        ++records.losses.obsolete;
      } else if (is_tombstone && has_expired && (is_marker || !is_needed(record))) {
        ++records.losses.expired;
        records.purged_below = record.offset + 1;
      } else {
        records.keeps_tombstone = records.keeps_tombstone || is_tombstone;
        builder_.add_at(static_cast<int32_t>(record.offset - *records.first_offset), record);
      }
    }
  }
  return records;
}

/// Whether a batch must stay although it has no records left. An empty batch keeps its producer's last
/// sequence number, leads a consumer to the end of the range, or lets a server recognize a batch that is sent
/// again. Beyond the range it keeps the offsets without a gap.
bool SegmentCleaner::stays_when_empty(const Batch& batch) const {
  return batch.next_offset() >= survivor_index_.range.end || survivor_index_.may_be_repeated(batch) ||
         (survivor_index_.is_last_of_its_producer(batch) && !has_producer_left(batch));
}

/// Transactional producers come and go, and each would leave a batch and a marker for good. A writer on a
/// path is never asked for its sequence number.
bool SegmentCleaner::has_producer_left(const Batch& batch) const {
  return batch.is_transactional() &&
         (is_local_producer(batch.producer().id) ||
          survivor_index_.has_ended_before(batch, job_.options.now - ProducerTable::idle_life));
}

}  // namespace klog
