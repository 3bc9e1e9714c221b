#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libklog/client/consumer.h"
#include "libklog/format/record_decoder.h"

namespace klog {

struct RecordFilter {
  std::optional<Timestamp> since = {};
  std::optional<Timestamp> until = {};  ///< Exclusive.
  std::optional<std::string> key = {};

  bool accepts(const Record& record) const {
    return (!since || record.timestamp >= *since) && (!until || record.timestamp < *until) &&
           (!key || record.key == *key);
  }
};

/// The records of one cursor that lie in a range of offsets and pass a filter.
class RecordStream {
 public:
  /// Both must outlive it. Once `deadline` has passed, it reads no further batch.
  RecordStream(Cursor& cursor, const RecordFilter& filter, Deadline deadline)
      : cursor_(&cursor), id_(&cursor.id()), filter_(&filter), deadline_(deadline) {}

  Cursor& cursor() const { return *cursor_; }
  const TopicPartition& id() const { return *id_; }
  OffsetRange range() const { return range_; }

  /// Begins again.
  void select(OffsetRange range);
  /// From now on, leaves out the records below `end` that are not at one of these rising offsets.
  void thin_out(std::vector<Offset> kept, Offset end);
  /// Goes on from where it is.
  void extend_to(Offset end) { range_.end = end; }

  /// The next record, or null if there is none for now. It is valid until pop().
  const Record* peek() {
    if (!has_head_) has_head_ = load_head();
    return has_head_ && head_.offset < range_.end ? &head_ : nullptr;
  }
  void pop() { has_head_ = false; }

  /// Instead of records: the next batch that reaches into the range, control batches too.
  std::optional<Batch> next_batch();

  /// Every record before it has been popped or passed over.
  Offset position() const;
  bool is_finished() const { return position() >= range_.end; }

  /// Gives up what it can while it has nothing to give.
  void rest();

 private:
  bool load_head();
  bool open_next_batch();

  Cursor* cursor_;
  const TopicPartition* id_;
  const RecordFilter* filter_;
  Deadline deadline_;
  OffsetRange range_{Offset(0), Offset::max()};

  std::vector<Offset> kept_;
  Offset thinned_below_;

  RecordDecoder decoder_;
  std::optional<FetchedBatch> open_;  ///< The batch in the decoder.
  Record head_;
  bool has_head_ = false;
};

}  // namespace klog
