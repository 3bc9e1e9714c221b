#include "libklog/storage/partition/partition_reader.h"

#include <algorithm>

#include "libklog/base/scope_exit.h"
#include "libklog/format/record_decoder.h"
#include "libklog/storage/partition/closed_segment.h"
#include "libklog/storage/partition/log_tail.h"
#include "libklog/storage/partition/missing_segments.h"
#include "libklog/storage/partition/segment_catalog.h"
#include "libklog/storage/partition/tiered_segments.h"
#include "libklog/storage/segment/index_lookup.h"
#include "libklog/storage/topic/partition_directories.h"

namespace klog {

PartitionReader::PartitionReader(PartitionDirectory partition, ReadEvents events)
    : partition_(std::move(partition)), events_(std::move(events)) {}

void PartitionReader::seek(Offset offset) {
  rest();
  position_ = offset;
  has_begun_ = false;
}

void PartitionReader::resume(Offset offset) {
  seek(offset);
  has_begun_ = true;
}

Offset PartitionReader::seek_end() {
  seek(Offset::max());  // That leads to the last entry of the last index.
  const bool opened = open_at_position();
  position_ = opened ? scanner_->next_offset() : Offset(0);
  while (next()) {
  }
  return position_ = std::max(position_, deleted_below_);
}

void PartitionReader::rest() {
  scanner_.reset();
  file_.reset();
  take_listing(nullptr);
  kept_bytes_ = {};
}

void PartitionReader::close_file() {
  if (!scanner_) return;
  ByteBuffer bytes = std::move(*scanner_).release_buffer();
  rest();
  kept_bytes_ = std::move(bytes);
}

Damage PartitionReader::as_damage(const Batch& batch, std::string cause) const {
  return {segment_->log,
          last_batch_,
          last_batch_ + batch.size(),
          {batch.base_offset(), batch.next_offset()},
          std::move(cause)};
}

std::optional<FetchedBatch> PartitionReader::next() {
  while (scanner_ || open_at_position()) {
    const auto batch = scanner_->peek();
    if (!batch) {
      if (!get_past_stop()) break;
    } else if (intrudes_on_successor(*batch)) {
      report(scanner_->skip_damage(BatchCheck::bad_offsets));
    } else {
      if (!missing_.empty()) report_missing_below(batch->next_offset());
      last_batch_ = scanner_->position();
      scanner_->pass(*batch);
      if (batch->next_offset() > position_)
        return FetchedBatch{*batch, std::exchange(position_, batch->next_offset())};
    }
  }
  return std::nullopt;
}

std::optional<Timestamp> PartitionReader::seek_time(Timestamp time, bool finds_markers) {
  rest();
  sought_time_ = time;
  const ScopeExit forget([&] { sought_time_.reset(); });
  RecordDecoder decoder;
  while (const auto fetched = next()) {
    // Some clients leave the header's timestamp out, although their records have one.
    const Timestamp newest = fetched->batch.max_timestamp();
    if ((fetched->batch.is_control() && !finds_markers) || (newest < time && newest != no_timestamp))
      continue;
    position_ = fetched->from;
    decoder.open(fetched->batch);
    for (Record record; decoder.next(record);) {
      if (record.offset < position_ || record.timestamp < time) continue;
      seek(record.offset);
      return record.timestamp;
    }
    position_ = fetched->batch.next_offset();
  }
  return std::nullopt;
}

/// The order matters: each thing read is at least as new as the one before it.
void PartitionReader::look_at_directory() {
  state_ = partition_.state();
  tail_checkpoint_ = partition_.tail_checkpoint(state_);
  gaps_below_ = partition_.gaps_below(state_);
  take_segments(segments_by_catalog());
  is_from_catalog_ = !segments_.empty();
  missing_.clear();
  if (!is_from_catalog_) {
    const auto last = tail_checkpoint_ && position_ >= tail_checkpoint_->end.base
                          ? checkpointed_last_segment(partition_, *tail_checkpoint_)
                          : std::nullopt;
    const bool suffices = last && (!scanner_ || scanner_->base() == last->base);
    if (suffices) {
      take_segments({*last});
    } else {
      take_listing(partition_.listing());
      look_for_missing_segments();
    }
  }
  deleted_below_ = partition_.deleted_below(state_, has_begun_ ? ignore_notice : events_.notice);

  const auto directory = partition_.fs().info(partition_.directory());
  if (directory_id_ && (!directory || directory->id != *directory_id_)) {
    fail(ErrorCode::not_found, "{} was deleted while it was being read", partition_.directory());
  }
  if (directory) directory_id_ = directory->id;
}

void PartitionReader::take_listing(std::shared_ptr<const SegmentListing> listing) {
  listing_ = std::move(listing);
  segments_ = listing_ ? listing_->segments : std::span<const Segment>();
}

/// For the few segments around the position, which are known without a listing.
void PartitionReader::take_segments(std::vector<Segment> segments) {
  if (segments.empty()) return take_listing(nullptr);
  auto listing = std::make_shared<SegmentListing>();
  listing->segments = std::move(segments);
  take_listing(std::move(listing));
}

void PartitionReader::look_for_missing_segments() {
  if (segments_.empty() || listing_->complete_at_revision == state_.revision ||
      position_ >= std::clamp(gaps_below_, segments_.front().base, segments_.back().base))
    return;
  missing_ = find_missing_segments(partition_, state_, segments_);
  if (missing_.empty()) listing_->complete_at_revision = state_.revision;
  std::erase_if(missing_, [&](const Damage& damage) {
    return damage.offsets.end <= std::max(position_, told_of_missing_below_);
  });
}

/// Reports the lost segments that begin below `offset`. Returns whether there were any.
bool PartitionReader::report_missing_below(Offset offset) {
  bool has_reported = false;
  for (; !missing_.empty() && missing_.front().offsets.start < offset; has_reported = true) {
    const Damage damage = missing_.front();
    tell_of(damage);
    told_of_missing_below_ = damage.offsets.end;
    missing_.erase(missing_.begin());
  }
  return has_reported;
}

void PartitionReader::judge_lack_of_segments() {
  if (const auto damage = judge_empty(partition_, tail_checkpoint_)) return report(*damage);
  if (const auto damage = told_of_directory_ ? std::nullopt : find_lost_directory(partition_)) {
    tell_of(*damage);
    told_of_directory_ = true;
  }
}

/// Moves the position up to the first record on this disk, and reports the records before it as lost or
/// tiered.
void PartitionReader::move_to_start(Offset start) {
  const bool has_reported = report_missing_below(start);
  const OffsetRange tiered = events_.tiered ? find_tiered_offsets(partition_, start) : OffsetRange();
  if (!tiered.empty()) events_.tiered(partition_.id(), {std::max(position_, tiered.start), start});
  const OffsetRange deleted{position_, tiered.empty() ? start : tiered.start};
  if (has_begun_ && !has_reported && !deleted.empty() && events_.lost) events_.lost(partition_.id(), deleted);
  position_ = start;
}

/// Looks up the closed segment that the reader is about to open. In a search by time, it first moves past the
/// segments that are too old. Returns no segments if the directory has to be listed instead.
std::vector<Segment> PartitionReader::segments_by_catalog() {
  if (scanner_ || !tail_checkpoint_ || position_ >= tail_checkpoint_->end.base) return {};
  if (sought_time_)
    position_ = SegmentCatalog(partition_, state_.generation).skip_older(position_, *sought_time_);
  const auto offsets = SegmentCatalog::offsets_around(partition_, state_.generation, position_);
  // Where there may be gaps, compaction or repair may have moved the segments' bounds.
  if (!offsets || offsets->start < gaps_below_) return {};
  const Segment segment(partition_.directory(), offsets->start);
  if (!partition_.fs().exists(segment.log)) return {};
  return {segment, Segment(partition_.directory(), offsets->end)};
}

bool PartitionReader::open_at_position() {
  for (bool opened = false; !opened;) {
    look_at_directory();
    if (segments_.empty()) {
      judge_lack_of_segments();
      has_begun_ = true;
      return false;
    }
    const Offset start = std::max(deleted_below_, segments_.front().base);
    const bool has_moved = position_ < start;
    if (has_moved) move_to_start(start);
    if (has_moved && (sought_time_ || is_from_catalog_)) continue;  // The catalog may lead further from here.
    const Segment& segment = segment_holding(position_);
    opened = open(segment);
    if (!opened && partition_.is_lone_file()) fail_system(ENOENT, "open", segment.log);
  }
  has_begun_ = true;
  return true;
}

/// Returns false if the segment has gone since it was listed.
bool PartitionReader::open(const Segment& segment) {
  FileSystem& fs = partition_.fs();
  auto file =
      fs.try_open(segment.log, partition_.is_lone_file() ? OpenMode::read_through_link : OpenMode::read);
  if (!file) return false;
  report_missing_below(segment.base);
  scanner_.emplace(*file, segment.base, gaps_below_);
  scanner_->allow_prefetch();
  file_ = std::move(file);
  segment_ = segment;
  if (partition_.is_lone_file()) return true;
  jump_towards_offset(fs, segment, *scanner_, position_);
  if (sought_time_) {
    jump_towards_time(fs, segment, *scanner_, *sought_time_);
    position_ = std::max(position_, scanner_->next_offset());
  }
  return true;
}

const Segment& PartitionReader::segment_holding(Offset offset) const {
  return *std::prev(std::ranges::upper_bound(segments_, offset, {}, &Segment::base));
}

const Segment* PartitionReader::successor() const {
  const auto found = std::ranges::upper_bound(segments_, scanner_->base(), {}, &Segment::base);
  return found == segments_.end() ? nullptr : &*found;
}

Offset PartitionReader::ceiling() const {
  const Segment* next = successor();
  return next != nullptr ? ceiling_of(*segment_, next->base, state_) : Offset::max();
}

bool PartitionReader::intrudes_on_successor(const Batch& batch) {
  if (!intrudes(*scanner_, batch, ceiling())) return false;
  // A compaction may have merged the segments since they were listed.
  take_listing(partition_.listing());
  state_.merged_below = partition_.state().merged_below;
  return intrudes(*scanner_, batch, ceiling());
}

/// Whether the known successor is still the right one. A repair may have moved the rest of this segment into
/// a new one, and it changes the state before it cuts.
bool PartitionReader::knows_successor() const {
  const Segment* next = successor();
  return next != nullptr && !is_from_catalog_ &&
         (position_ >= next->base || partition_.state().revision == state_.revision);
}

/// The scanner has met the end of its file, or bad bytes. Returns false if that is the end of the log for
/// now.
bool PartitionReader::get_past_stop() {
  if (scanner_->stop() == BatchCheck::good && knows_successor() && enter_successor()) return true;

  // Look at the directory first and at the bytes again afterwards: what was complete by then is complete now.
  const int64_t generation = state_.generation;
  look_at_directory();
  if (successor() != nullptr) gaps_below_ = partition_.gaps_below(partition_.state());
  scanner_->allow_gaps_below(gaps_below_);
  if (state_.generation == generation && scanner_->peek()) return true;

  if (state_.generation != generation || is_replaced()) {
    rest();
    return true;
  }

  if (successor() == nullptr) return get_past_tail();
  get_past_closed_end();
  return true;
}

void PartitionReader::get_past_closed_end() {
  const auto damage = pass_closed_end(*scanner_, *segment_, successor()->base, state_);
  if (damage) report(*damage);
  if (!scanner_->peek() && !enter_successor()) rest();
}

bool PartitionReader::get_past_tail() {
  const auto damage = judge_tail(partition_, tail_checkpoint_, *scanner_);
  const BatchCheck stop = scanner_->stop();
  if (stop == BatchCheck::good && !damage) return false;
  if (scanner_->peek()) return true;  // The bad bytes were a write in progress.
  if (damage) {
    scanner_->skip_damage();
    report(*damage);
    return scanner_->peek().has_value();
  }
  // A batch cut short may be growing at this moment, but other bad bytes will stay.
  const bool lasting = stop != BatchCheck::cut_short || partition_.is_lone_file();
  if (lasting && !told_of_tail_ && !scanner_->rest_is_zero()) {
    told_of_tail_ = true;
    events_.notice(fmt::format("{} at byte {}: the log ends in an interrupted write: {}", segment_->log,
                               scanner_->position(), describe(stop)));
  }
  return false;
}

/// Returns false if the successor has gone, or if offsets before it are missing that should not be.
bool PartitionReader::enter_successor() {
  // After a merge that is not finished, the position may lie beyond the very next segment.
  const Segment& next = segment_holding(std::max(position_, successor()->base));
  // If the listing is newer than the open file, what looks like a gap may have been merged into its
  // replacement.
  if (position_ < next.base && (!scanner_->allows_gap_before(next.base) || is_replaced())) return false;
  return open(next);
}

/// Whether the open file has been unlinked or replaced.
bool PartitionReader::is_replaced() const {
  const auto on_disk = partition_.fs().info(segment_->log);
  return !on_disk || on_disk->id != file_->info().id;
}

void PartitionReader::report(const Damage& damage) {
  const bool behind = !damage.offsets.empty() && damage.offsets.end <= position_;
  if (behind) return;
  tell_of(damage);
  position_ = std::max(position_, damage.offsets.end);
}

void PartitionReader::tell_of(const Damage& damage) {
  if (!events_.skipped) {
    rest();  // So that another call meets the damage again.
    damage.raise();
  }
  events_.skipped(damage);
}

}  // namespace klog
