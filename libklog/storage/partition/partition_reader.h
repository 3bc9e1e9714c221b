#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "libklog/storage/directory/partition_directory.h"
#include "libklog/storage/segment/segment_scanner.h"

namespace klog {

/// A batch that a reader has fetched. Only its records from the offset `from` on are wanted.
struct FetchedBatch {
  Batch batch;
  Offset from;
};

/// The callbacks through which a reader reports what it meets.
struct ReadEvents {
  Notify notice = ignore_notice;
  /// Called for records that were deleted before the reader came to them.
  std::function<void(const TopicPartition&, OffsetRange)> lost = {};
  /// If set, the reader reports damage here and goes on. Otherwise it throws an ErrorCode::damaged.
  std::function<void(const Damage&)> skipped = {};
  /// Called for wanted records that are not on this disk, since Kafka has moved them to tiered storage.
  std::function<void(const TopicPartition&, OffsetRange)> tiered = {};
};

/// Reads a partition's batches in order, while others append to it, roll it, compact it and delete from it.
/// It takes no lock and writes nothing. For one thread.
class PartitionReader {
 public:
  /// Begins at the log's start.
  explicit PartitionReader(PartitionDirectory partition, ReadEvents events = {});

  /// Goes to `offset`, or to the log's start if that is later.
  void seek(Offset offset);
  /// Like seek(), to continue an earlier read: records from `offset` on that have been deleted are reported
  /// as lost.
  void resume(Offset offset);
  /// Goes to the end of the log, and returns the offset there.
  Offset seek_end();
  /// Goes forward to the first record that is not older than `time`, and returns its timestamp. If there is
  /// none, it goes to the end and returns nothing. Control batches count only with `finds_markers`.
  std::optional<Timestamp> seek_time(Timestamp time, bool finds_markers = false);

  /// Returns the next batch, which is valid until the next call, or nothing at the present end of the log. A
  /// partition that has been deleted is an ErrorCode::not_found.
  std::optional<FetchedBatch> next();

  /// The offset below which no record is still to come.
  Offset position() const { return position_; }
  /// The log's generation as it was before the last returned batch was read.
  int64_t generation() const { return state_.generation; }
  // The segment and position of the last returned batch.
  const Segment& batch_segment() const { return *segment_; }
  FilePosition batch_position() const { return last_batch_; }
  /// Describes the last returned batch as damage, for a caller that cannot decode its records.
  Damage as_damage(const Batch& batch, std::string cause) const;

  /// Closes the file and frees the buffer until the next call.
  void rest();
  /// Like rest(), but the last returned batch stays valid.
  void close_file();

  const PartitionDirectory& partition() const { return partition_; }

 private:
  void look_at_directory();
  void take_listing(std::shared_ptr<const SegmentListing> listing);
  void take_segments(std::vector<Segment> segments);
  void look_for_missing_segments();
  bool report_missing_below(Offset offset);
  void judge_lack_of_segments();
  void move_to_start(Offset start);
  std::vector<Segment> segments_by_catalog();
  bool open_at_position();
  bool open(const Segment& segment);
  const Segment& segment_holding(Offset offset) const;
  const Segment* successor() const;
  bool knows_successor() const;
  Offset ceiling() const;
  bool intrudes_on_successor(const Batch& batch);
  bool get_past_stop();
  void get_past_closed_end();
  bool get_past_tail();
  bool enter_successor();
  bool is_replaced() const;
  void report(const Damage& damage);
  void tell_of(const Damage& damage);

  PartitionDirectory partition_;
  ReadEvents events_;
  Offset position_;
  bool has_begun_ = false;  ///< Reading has begun, so records that vanish ahead of the reader count as lost.
  std::optional<Timestamp> sought_time_;

  // What the reader saw when it last looked at the directory.
  std::optional<FileId> directory_id_;
  PartitionState state_;
  std::optional<TailCheckpoint> tail_checkpoint_;
  std::shared_ptr<const SegmentListing> listing_;
  std::span<const Segment> segments_;  ///< Those of listing_.
  /// If set, segments_ holds only the segment at the position, and its successor.
  bool is_from_catalog_ = false;
  std::vector<Damage> missing_;  ///< The lost segments that lie ahead, and that no gap would show.
  Offset deleted_below_;
  Offset gaps_below_;

  std::optional<Segment> segment_;
  std::unique_ptr<File> file_;
  std::optional<SegmentScanner> scanner_;
  ByteBuffer kept_bytes_;  ///< The scanner's buffer, kept alive by close_file().
  FilePosition last_batch_;
  bool told_of_tail_ = false;
  bool told_of_directory_ = false;
  Offset told_of_missing_below_;
};

}  // namespace klog
