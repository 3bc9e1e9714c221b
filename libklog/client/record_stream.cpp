#include "libklog/client/record_stream.h"

#include <algorithm>

namespace klog {

void RecordStream::select(OffsetRange range) {
  range_ = range;
  open_.reset();
  run_ = {};
  cursor_->seek(range.start);
}

void RecordStream::thin_out(std::vector<Offset> kept, Offset end) {
  kept_ = std::move(kept);
  thinned_below_ = end;
}

Offset RecordStream::position() const {
  if (!run_.empty()) return run_.front().offset;
  return open_ ? open_->from : cursor_->position();
}

void RecordStream::rest() {
  if (open_) {
    cursor_->resume(position());
    open_.reset();
    run_ = {};
  }
  cursor_->rest();
  decoder_ = {};
  decoded_ = std::vector<Record>();
}

std::span<const Record> RecordStream::peek_run() {
  while (run_.empty() && (open_ || open_next_batch())) {
    if (!decode_run()) open_.reset();
  }
  if (run_.empty() || run_.back().offset < range_.end) return run_;
  return {run_.begin(), std::ranges::lower_bound(run_, range_.end, {}, &Record::offset)};
}

bool RecordStream::is_wanted(const Record& record) const {
  return record.offset >= open_->from && filter_->accepts(record) &&
         (record.offset >= thinned_below_ || std::ranges::binary_search(kept_, record.offset));
}

/// Returns false at the end of the batch.
bool RecordStream::decode_run() {
  constexpr size_t run_records = 64;  // They and their bytes fit the processor's first cache.
  decoded_.resize(run_records);
  std::span<Record> run;
  try {
    run = std::span(decoded_).first(decoder_.next(decoded_));
  } catch (const Error& error) {
    cursor_->reject(open_->batch, error);
  }
  if (run.empty()) return false;
  const Offset after_run = run.back().offset + 1;
  if (!filter_->accepts_all() || run.front().offset < std::max(open_->from, thinned_below_)) {
    run = {run.begin(),
           std::ranges::remove_if(run, [&](const Record& record) { return !is_wanted(record); }).begin()};
  }
  run_ = run;
  open_->from = std::max(open_->from, after_run);
  return true;
}

bool RecordStream::open_next_batch() {
  while (cursor_->position() < range_.end && !has_passed(deadline_)) {
    const auto fetched = cursor_->next();
    if (!fetched) break;
    if (fetched->batch.is_control()) continue;
    try {
      decoder_.open(fetched->batch);
      open_ = fetched;
      return true;
    } catch (const Error& error) {
      cursor_->reject(fetched->batch, error);
    }
  }
  return false;
}

std::optional<Batch> RecordStream::next_batch() {
  if (cursor_->position() >= range_.end || has_passed(deadline_)) return std::nullopt;
  const auto fetched = cursor_->next();
  if (!fetched) return std::nullopt;
  if (fetched->batch.knows_base_offset() && fetched->batch.base_offset() >= range_.end) {
    cursor_->seek(fetched->batch.base_offset());
    return std::nullopt;
  }
  return fetched->batch;
}

}  // namespace klog
