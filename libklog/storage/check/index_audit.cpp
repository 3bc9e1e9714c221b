#include "libklog/storage/check/index_audit.h"

namespace klog {

template <typename Entry>
IndexCursor<Entry>::IndexCursor(FileSystem& fs, Path path, Offset base, SegmentPhase phase)
    : path_(std::move(path)), base_(base), phase_(phase), file_(fs.try_open(path_, OpenMode::read)) {
  if (!file_) return;
  scanner_.emplace(*file_, Entry::size);
  advance();
}

template <typename Entry>
void IndexCursor<Entry>::advance() {
  previous_ = std::exchange(head_, std::nullopt);
  position_ = scanner_->position();
  const auto bytes = scanner_->next();
  if (!bytes) {
    if (scanner_->is_cut_short())
      complain("the file ends inside an entry",
               phase_ == SegmentPhase::closed ? Severity::damage : Severity::warning);
    return;
  }
  // An active index is not synced, so a power cut may leave a hole in it.
  if (phase_ != SegmentPhase::closed && bytes->find_first_not_of('\0') == Bytes::npos) return;
  head_ = Entry::decode(bytes->data(), base_);
}

template <typename Entry>
void IndexCursor<Entry>::complain(std::string cause, Severity severity) {
  complaint_ = {severity, Remedy::rebuild_indexes, path_, std::move(cause), position_};
  head_.reset();
}

template <typename Entry>
void IndexCursor<Entry>::finish(Findings& findings) {
  if (head_) {
    complain(fmt::format("the entry for offset {} points past the end of the log", head_->offset),
             phase_ == SegmentPhase::after_crash ? Severity::warning : Severity::damage);
  }
  if (complaint_) findings.push_back(*complaint_);
}

template class IndexCursor<OffsetIndexEntry>;
template class IndexCursor<TimeIndexEntry>;

IndexAudit::IndexAudit(const PartitionView& view, const Segment& segment, SegmentPhase phase)
    : phase_(phase),
      gaps_below_(view.partition.gaps_below(view.state)),
      offsets_(view.partition.fs(), segment.file(suffix::offset_index), segment.base, phase),
      times_(view.partition.fs(), segment.file(suffix::time_index), segment.base, phase) {}

void IndexAudit::add(const GoodBatch& good) {
  newest_ = std::max(newest_, good.batch.max_timestamp());
  check_offset_entry(good);
  check_time_entry(good.batch);
}

void IndexAudit::check_offset_entry(const GoodBatch& good) {
  if (!offsets_.head()) return;
  const auto [offset, position] = *offsets_.head();
  const Batch& batch = good.batch;
  const bool is_here = position == good.position;
  if (!is_here && !at_offset_entry_) {
    if (position < good.position + batch.size())
      offsets_.complain(
          fmt::format("the entry for offset {} points to byte {}, which is out of order or "
                      "inside a batch",
                      offset, position));
    else if (offset <= batch.last_offset())
      offsets_.complain(
          fmt::format("the entry for offset {} points to byte {}, which is after it", offset, position));
    return;
  }
  // Kafka indexes several batches as one, and before 1.1 it named the first offset instead of the last.
  const bool may_be_kafkas = offset < gaps_below_;
  at_offset_entry_ = may_be_kafkas && offset > batch.last_offset();
  if (at_offset_entry_) return;
  if (offset == batch.last_offset() || (may_be_kafkas && is_here && offset == good.first_offset))
    return offsets_.advance();
  offsets_.complain(fmt::format("the entry for offset {} points to byte {}, where the log has other offsets",
                                offset, position));
}

void IndexAudit::check_time_entry(const Batch& batch) {
  if (!times_.head() || times_.head()->offset > batch.last_offset()) return;
  const auto [timestamp, offset] = *times_.head();
  const auto& previous = times_.previous();
  const bool rises = !previous || (timestamp > previous->timestamp && offset >= previous->offset);
  const bool in_batch = offset >= batch.base_offset() || !batch.knows_base_offset();
  if (rises && in_batch && timestamp == newest_) {
    times_.advance();
    return check_time_entry(batch);
  }
  times_.complain(fmt::format("the entry for offset {} has the time {}, which the log does not bear out",
                              offset, epoch_ms(timestamp)));
}

void IndexAudit::finish(Findings& findings) {
  offsets_.finish(findings);
  const size_t before = findings.size();
  times_.finish(findings);
  // Retention goes by the last entry. Without any, it goes by the file's time.
  const auto& last = times_.previous();
  if (findings.size() == before && phase_ == SegmentPhase::closed && last && last->timestamp < newest_) {
    times_.complain("the index ends before the segment's newest record");
    times_.finish(findings);
  }
}

}  // namespace klog
