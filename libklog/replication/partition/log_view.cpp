#include "libklog/replication/partition/log_view.h"

#include "libklog/protocol/api_error.h"
#include "libklog/storage/partition/log_bounds.h"

namespace klog {

LogExtent LogView::extent() {
  Guard guard(mutex_);
  if (!is_extent_current_) {
    guard.unlock();
    return fresh_extent();
  }
  const LogExtent& known = extent_.value();
  if (known.tail && !std::exchange(has_bookmark_at_end_, true))
    bookmarks_.note({known.end, known.tail->base, known.tail->size});
  return known;
}

LogExtent LogView::fresh_extent() {
  Guard guard(mutex_);
  const uint64_t changes = changes_;
  const std::optional<LogExtent> earlier = extent_;
  guard.unlock();
  LogExtent found;
  try {
    found = earlier ? update_extent(directory_, *earlier, &transactions_)
                    : find_extent(directory_, &transactions_);
  } catch (const Error&) {
    refuse_during_move();
    throw;
  }
  if (earlier && (found.end < earlier->end || found.is_damaged)) refuse_during_move();
  if (found.tail) bookmarks_.note({found.end, found.tail->base, found.tail->size});
  const FileId id = found.tail ? found.tail->directory
                               : directory_.fs().info(directory_.directory()).value_or(FileInfo()).id;
  guard.lock();
  directory_id_ = id;
  if (!found.is_damaged) patience_ = {};
  // After a change during the look, the bounds in memory may be the newer ones.
  if (!is_extent_current_ || changes_ == changes) extent_ = found;
  if (watch_state_ == Watch::active && changes_ == changes) is_extent_current_ = true;
  return found;
}

std::optional<LogExtent> LogView::last_extent() {
  const Guard guard(mutex_);
  return extent_;
}

Offset LogView::recent_start() {
  Guard guard(mutex_);
  if (is_extent_current_) return extent_.value().start;
  if (!has_passed(recent_start_expires_)) return recent_start_;
  Offset start = recent_start_;
  guard.unlock();
  best_effort("the producer's batch is stored, and an older start will do",
              [&] { start = find_log_start(directory_); });
  guard.lock();
  recent_start_expires_ = deadline_after(std::chrono::seconds(1));
  return recent_start_ = start;
}

/// A cluster's node does not wait: it hands a partition that has lost records to another replica.
void LogView::refuse_during_move() {
  const std::optional<LogExtent> last = last_extent();
  FileSystem& fs = directory_.fs();
  if (!last || LogDirectory(fs, parent_of(directory_.directory())).is_cluster_node()) return;
  const bool lacks_files = lacks_its_end(directory_, last->end);
  const auto found = fs.info(directory_.directory());
  Guard guard(mutex_);
  // The move may have ended since the read failed.
  const bool has_moved = found && std::exchange(directory_id_, found->id) != found->id;
  MovePatience patience = patience_;  // A copy, as it looks at the disk.
  guard.unlock();
  if (!has_moved && found && !lacks_files) return;
  const bool may_be_moving = has_moved || patience.lasts(directory_);
  guard.lock();
  patience_ = patience;
  if (may_be_moving)
    refuse(KafkaError::not_leader_or_follower, "{} may be on its way to another disk", directory_.id());
}

void LogView::listen(const std::shared_ptr<PartitionListener>& listener) {
  const Guard guard(mutex_);
  listeners_.add(listener);
  if (watch_state_ != Watch::none) return;
  watch_state_ = Watch::requested;
  watch_.add(shared_from_this());
}

void LogView::note_written(const PartitionWriter& writer) {
  const SegmentProgress& progress = writer.progress();
  Guard guard(mutex_);
  ++changes_;
  recent_start_ = std::max(recent_start_, writer.state().log_start);
  if (watch_state_ == Watch::active) watch_.note_own_write();
  LogExtent::Tail* tail = extent_ && extent_->tail ? &*extent_->tail : nullptr;
  const Offset committed = writer.state().in_cluster ? writer.high_watermark() : progress.next_offset;
  const std::optional<Offset> stable = writer.state().has_transactions
                                           ? transactions_.last_stable_offset(committed, progress.next_offset)
                                           : committed;
  if (tail == nullptr || tail->revision != writer.state().revision || tail->base != progress.base ||
      tail->size > progress.size || !stable) {
    is_extent_current_ = false;
    return listeners_.wake_all(std::move(guard));
  }
  if (std::exchange(tail->size, progress.size) != progress.size) {
    tail->modified_by = wall_clock() + Duration(1);
    has_bookmark_at_end_ = false;
  }
  LogExtent& extent = extent_.value();
  extent.end = progress.next_offset;
  extent.high_watermark = std::max(committed, extent.start);
  extent.stable = std::max(*stable, extent.start);
  listeners_.wake_all(std::move(guard));
}

void LogView::note_change() {
  Guard guard(mutex_);
  ++changes_;
  is_extent_current_ = false;
  listeners_.wake_all(std::move(guard));
}

void LogView::note_watched() {
  {
    const Guard guard(mutex_);
    if (watch_state_ == Watch::requested) watch_state_ = Watch::active;
    ++changes_;  // A look that is under way may have missed what came before the watch.
  }
  note_change();
}

void LogView::close() {
  {
    const Guard guard(mutex_);
    watch_state_ = Watch::closed;
  }
  watch_.remove(*this);
  note_change();
}

}  // namespace klog
