#pragma once

#include <functional>
#include <set>
#include <vector>

#include "libklog/format/batch_builder.h"
#include "libklog/storage/compaction/compaction_plan.h"
#include "libklog/storage/compaction/input_reader.h"
#include "libklog/storage/compaction/survivor_index.h"

namespace klog {

/// Filters a segment's batches down to the records that survive compaction. The same segment always gives the
/// same bytes, so a plan knows the size of each rewrite exactly.
class SegmentCleaner {
 public:
  using Take = std::function<void(const Batch& batch)>;

  SegmentCleaner(const CompactionJob& job, SurvivorIndex& survivor_index);

  /// Cleans the segment at `index` in the job's inputs, and passes each resulting batch to `take`. A segment
  /// may be cleaned again, but the first pass over the segments must be in order.
  CleanedSegment clean(size_t index, StageMeter& meter, const Take& take);

 private:
  /// What became of one batch's records. The surviving records are in builder_.
  struct CleanedRecords {
    Losses losses;
    std::optional<Offset> first_offset = {};
    Offset last_offset = {};
    Offset purged_below = {};
    /// A tombstone stays, or a transaction marker, which expires in the same way.
    bool keeps_tombstone = false;
  };

  std::optional<Batch> clean_batch(InputReader& reader, const Batch& batch, CleanedSegment& cleaned);
  Timestamp next_horizon(const Batch& batch) const;
  bool is_needed(const Record& tombstone) const;
  bool is_spent_marker(const Batch& batch);
  CleanedRecords clean_records(InputReader& reader, const Batch& batch, std::optional<Timestamp> horizon);
  bool stays_when_empty(const Batch& batch) const;
  bool has_producer_left(const Batch& batch) const;

  const CompactionJob& job_;
  SurvivorIndex& survivor_index_;
  int64_t next_number_ = 0;
  std::set<int64_t> in_transaction_;  ///< The producers that have had a batch since their last marker.
  /// The value of in_transaction_ at the start of each input segment.
  std::vector<std::set<int64_t>> in_transaction_before_;
  Duration marker_retention_;
  BatchBuilder builder_;
  ByteBuffer compressed_;
};

}  // namespace klog
