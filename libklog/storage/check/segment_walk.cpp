#include "libklog/storage/check/segment_walk.h"

#include <algorithm>
#include <array>

#include "libklog/format/record_decoder.h"
#include "libklog/storage/fs/whole_files.h"
#include "libklog/storage/partition/closed_segment.h"
#include "libklog/storage/partition/log_tail.h"
#include "libklog/storage/partition/producer_snapshots.h"

namespace klog {
namespace {

/// A substitute for a damaged klog.state. It keeps the tail checkpoint valid, which is then all that knows
/// how far the log was synced.
PartitionState guess_state(const PartitionDirectory& partition) {
  const auto bytes = read_whole_file(partition.fs(), partition.directory() / file_name::tail_checkpoint);
  const auto tail_checkpoint = TailCheckpoint::decode(bytes.value_or(""));
  PartitionState state;
  state.in_cluster = partition.fs().exists(parent_of(partition.directory()) / file_name::node);
  state.has_transactions = has_own_snapshot(partition);
  if (tail_checkpoint) state.generation = tail_checkpoint->generation;
  return state;
}

class Walk {
 public:
  Walk(const PartitionView& view, const Segment& segment, File& log, const SegmentVisitor& visitor)
      : view_(view),
        segment_(segment),
        visitor_(visitor),
        successor_(view.successor_of(segment.base)),
        ceiling_(successor_ != nullptr ? ceiling_of(segment, successor_->base, view.state) : Offset::max()),
        scanner_(log, segment.base, view.partition.gaps_below(view.state)) {
    scanner_.allow_prefetch();
  }

  WalkEnd run(Offset floor) {
    pass_below(floor);
    do {
      while (const auto batch = scanner_.peek()) take(*batch);
    } while (successor_ != nullptr ? get_past_closed_end(floor) : get_past_tail());
    const bool torn =
        successor_ == nullptr && scanner_.stop() != BatchCheck::good && !scanner_.rest_is_zero();
    return {scanner_.position(), scanner_.next_offset(), torn ? scanner_.stop() : BatchCheck::good};
  }

 private:
  void pass_below(Offset floor) {
    if (floor <= scanner_.base()) return;
    for (auto batch = scanner_.peek(); batch && batch->base_offset() < floor; batch = scanner_.peek())
      scanner_.pass(*batch);
    visitor_.damaged({scanner_.file().path(),
                      FilePosition(0),
                      scanner_.position(),
                      {scanner_.base(), std::max(floor, scanner_.next_offset())},
                      "the segment begins at offsets that the one before it holds"});
  }

  void take(const Batch& batch) {
    if (intrudes(scanner_, batch, ceiling_)) {
      Damage damage = scanner_.skip_damage(BatchCheck::bad_offsets);
      if (!scanner_.peek()) damage.offsets.end = successor_->base;
      return visitor_.damaged(damage);
    }
    GoodBatch good{batch, scanner_.position(), batch.base_offset()};
    scanner_.pass(batch);
    try {
      decode(good);
    } catch (const Error& error) {
      // A batch that only exceeds a limit of klog's may be fine for Kafka.
      if (error.code() == ErrorCode::damaged) {
        return visitor_.damaged({scanner_.file().path(),
                                 good.position,
                                 scanner_.position(),
                                 {batch.base_offset(), batch.next_offset()},
                                 error.what()});
      }
    }
    visitor_.good(good);
  }

  void decode(GoodBatch& good) {
    decoder_.open(good.batch);
    while (decoder_.next(records_) > 0) good.first_offset = std::min(good.first_offset, records_[0].offset);
  }

  // These two return whether a batch follows.
  bool get_past_closed_end(Offset floor) {
    const auto damage = pass_closed_end(scanner_, segment_, successor_->base, view_.state);
    const bool held_earlier = damage && damage->end == damage->position && damage->offsets.end <= floor;
    if (damage && !held_earlier) visitor_.damaged(*damage);
    return scanner_.peek().has_value();
  }

  bool get_past_tail() {
    const auto damage = judge_tail(view_.partition, view_.tail_checkpoint, scanner_);
    if (!damage) return false;
    if (scanner_.peek()) return true;  // The bad bytes were a write in progress.
    scanner_.skip_damage();
    visitor_.damaged(*damage);
    return scanner_.peek().has_value();
  }

  const PartitionView& view_;
  const Segment& segment_;
  const SegmentVisitor& visitor_;
  const Segment* successor_;
  Offset ceiling_;
  SegmentScanner scanner_;
  RecordDecoder decoder_;
  std::array<Record, 64> records_;
};

}  // namespace

PartitionView PartitionView::of(const PartitionDirectory& partition) {
  PartitionView view{partition};
  view.renew();
  return view;
}

void PartitionView::renew() {
  // The order matters: each thing read is at least as new as the one before it.
  if (!unless_error(ErrorCode::damaged, [&] { state = partition.state(); })) state = guess_state(partition);
  tail_checkpoint = partition.tail_checkpoint(state);
  const FileTime now = wall_clock();
  const FileStamp stamp = FileStamp::of(partition.fs(), partition.directory());
  if (stamp == listed_at) return;
  segments = partition.segments();
  listed_at = stamp.links > 0 && stamp.is_settled_at(now) ? std::optional(stamp) : std::nullopt;
}

const Segment* PartitionView::segment_at(Offset base) const {
  const Segment* found = successor_of(base - 1);
  return found != nullptr && found->base == base ? found : nullptr;
}

const Segment* PartitionView::successor_of(Offset base) const {
  const auto found = std::ranges::upper_bound(segments, base, {}, &Segment::base);
  return found == segments.end() ? nullptr : &*found;
}

WalkEnd walk_segment(const PartitionView& view, const Segment& segment, File& log, Offset floor,
                     const SegmentVisitor& visitor) {
  return Walk(view, segment, log, visitor).run(floor);
}

}  // namespace klog
