#include "libklog/client/local/local_cursor.h"

namespace klog {

LocalCursor::LocalCursor(Partition partition, const ConsumerOptions& options, bool may_vanish)
    : events_(options.events),
      reader_(std::move(partition), options.isolation, events_),
      may_vanish_(may_vanish) {}

template <typename Read>
void LocalCursor::unless_vanished(Read read) {
  try {
    if (!vanished_) read();
  } catch (const Error& error) {
    if (!may_vanish_ || error.code() != ErrorCode::not_found) throw;
    vanished_ = true;
    events_.notice(error.what());
  }
}

LogEnd LocalCursor::find_end() {
  LogEnd end;
  unless_vanished([&] { end = reader_.find_end(); });
  return end;
}

Offset LocalCursor::find_time(Timestamp time) {
  PartitionReader finder(partition());
  // At damage the search stops, and the read that follows meets it.
  succeeds([&] { finder.seek_time(time); });
  return finder.position();
}

std::optional<FetchedBatch> LocalCursor::next() {
  std::optional<FetchedBatch> fetched;
  unless_vanished([&] { fetched = reader_.next(); });
  if (!keeps_file_open_) reader_.close_file();
  return fetched;
}

void LocalCursor::reject(const Batch& batch, const Error& cause) {
  const Damage damage = reader_.as_damage(batch, cause.what());
  if (!events_.skipped) damage.raise();
  events_.skipped(damage);
}

}  // namespace klog
