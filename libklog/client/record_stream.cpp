#include "libklog/client/record_stream.h"

#include <algorithm>

namespace klog {

void RecordStream::select(OffsetRange range) {
  range_ = range;
  open_.reset();
  has_head_ = false;
  cursor_->seek(range.start);
}

void RecordStream::thin_out(std::vector<Offset> kept, Offset end) {
  kept_ = std::move(kept);
  thinned_below_ = end;
}

Offset RecordStream::position() const {
  if (has_head_) return head_.offset;
  return open_ ? std::max(open_->from, head_.offset + 1) : cursor_->position();
}

void RecordStream::rest() {
  if (open_) {
    cursor_->seek(position());
    open_.reset();
    has_head_ = false;
  }
  cursor_->rest();
  decoder_ = {};
}

bool RecordStream::load_head() {
  while (open_ || open_next_batch()) {
    try {
      while (decoder_.next(head_)) {
        if (head_.offset < open_->from || !filter_->accepts(head_)) continue;
        if (head_.offset >= thinned_below_ || std::ranges::binary_search(kept_, head_.offset)) return true;
      }
    } catch (const Error& error) {
      cursor_->reject(open_->batch, error);
    }
    open_.reset();
  }
  return false;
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
