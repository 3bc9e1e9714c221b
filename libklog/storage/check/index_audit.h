#pragma once

#include <memory>
#include <optional>

#include "libklog/format/index_entries.h"
#include "libklog/storage/check/finding.h"
#include "libklog/storage/check/segment_walk.h"
#include "libklog/storage/segment/entry_scanner.h"

namespace klog {

/// How far the indexes of a segment can be expected to agree with its log.
enum class SegmentPhase {
  closed,
  active,
  after_crash,  ///< Active, and the disk may have got the indexes' last writes without the log's.
};

/// Goes through the entries of one index until the first that is wrong.
template <typename Entry>
class IndexCursor {
 public:
  IndexCursor(FileSystem& fs, Path path, Offset base, SegmentPhase phase);

  bool exists() const { return file_ != nullptr; }
  /// Nothing at the end, and after a complaint.
  const std::optional<Entry>& head() const { return head_; }
  const std::optional<Entry>& previous() const { return previous_; }
  void advance();

  /// About the head.
  void complain(std::string cause, Severity severity = Severity::damage);
  /// Once the log has ended: adds the complaint, if there is one by then.
  void finish(Findings& findings);

 private:
  Path path_;
  Offset base_;
  SegmentPhase phase_;
  std::unique_ptr<File> file_;
  std::optional<EntryScanner> scanner_;
  FilePosition position_;
  std::optional<Entry> head_;
  std::optional<Entry> previous_;
  std::optional<Finding> complaint_;
};

/// Compares a segment's offset and time index with its batches. Many indexes are right for one log: they may
/// be sparse, and Kafka's versions, followers and cleaners each choose other entries.
class IndexAudit {
 public:
  /// Make it before reading the log, so that it holds no entry of a later append.
  IndexAudit(const PartitionView& view, const Segment& segment, SegmentPhase phase);

  /// Takes every batch of the segment, in order.
  void add(const GoodBatch& good);
  void finish(Findings& findings);

  bool has_offset_index() const { return offsets_.exists(); }
  bool has_both() const { return offsets_.exists() && times_.exists(); }

 private:
  void check_offset_entry(const GoodBatch& good);
  void check_time_entry(const Batch& batch);

  SegmentPhase phase_;
  Offset gaps_below_;
  IndexCursor<OffsetIndexEntry> offsets_;
  IndexCursor<TimeIndexEntry> times_;
  bool at_offset_entry_ = false;  ///< The head's position has been reached, and its offset not yet.
  Timestamp newest_ = no_timestamp;
};

}  // namespace klog
