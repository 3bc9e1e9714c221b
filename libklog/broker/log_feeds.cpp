#include "libklog/broker/log_feeds.h"

#include <sys/eventfd.h>

#include "libklog/storage/partition/visible_reader.h"

namespace klog {

LogExtent find_extent(const Partition& partition) {
  const Offset start = find_log_start(partition);
  const LogEnd stable = VisibleReader(partition, Isolation::committed, {}).find_end();
  const Offset committed = partition.committed_below(partition.state());
  const LogEnd found =
      committed != Offset::max() || may_hold_transactions(partition) ? find_log_end(partition) : stable;
  const Offset end = std::max(start, found.offset);
  const Offset high_watermark = std::clamp(committed, start, end);
  return {start, std::clamp(stable.offset, start, high_watermark), high_watermark, end, found.damaged};
}

LogExtent LogFeed::extent() {
  std::unique_lock guard(mutex_);
  if (extent_) return *extent_;
  const uint64_t changes = changes_;
  guard.unlock();
  const LogExtent found = find_extent(partition_);
  guard.lock();
  if (is_watched_ && changes_ == changes) extent_ = found;
  return found;
}

void LogFeed::listen(const std::shared_ptr<FeedListener>& listener) {
  const std::lock_guard guard(mutex_);
  std::erase_if(listeners_, [&](const auto& other) {
    return other.expired() || (!other.owner_before(listener) && !listener.owner_before(other));
  });
  listeners_.push_back(listener);
}

void LogFeed::changed() {
  std::unique_lock guard(mutex_);
  ++changes_;
  extent_.reset();
  const auto listeners = std::exchange(listeners_, {});
  guard.unlock();
  for (const auto& weak : listeners) {
    if (const auto listener = weak.lock()) listener->wake();
  }
}

LogFeeds::LogFeeds(LogDirectory directory, const Notify& log)
    : directory_(std::move(directory)),
      doorbell_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      thread_([this, log] { watch(log); }) {}

LogFeeds::~LogFeeds() {
  {
    const std::lock_guard guard(mutex_);
    is_stopping_ = true;
  }
  ::eventfd_write(doorbell_.get(), 1);
  thread_.join();
}

std::shared_ptr<LogFeed> LogFeeds::of(const ServedTopic& topic, int32_t partition) {
  const TopicPartition id{topic.topic.name, partition};
  const std::lock_guard guard(mutex_);
  std::shared_ptr<LogFeed>& feed = feeds_[id];
  if (!feed || feed->topic_id() != topic.topic.id) {
    feed = new_feeds_.emplace_back(std::make_shared<LogFeed>(directory_.partition(id), topic.topic.id));
    ::eventfd_write(doorbell_.get(), 1);
  }
  return feed;
}

void LogFeeds::changed(const TopicPartition& id) {
  std::unique_lock guard(mutex_);
  const auto found = feeds_.find(id);
  const std::shared_ptr<LogFeed> feed = found == feeds_.end() ? nullptr : found->second;
  guard.unlock();
  if (feed) feed->changed();
}

void LogFeeds::forget(const std::string& topic) {
  const std::lock_guard guard(mutex_);
  for (auto entry = feeds_.lower_bound({topic, 0}); entry != feeds_.end() && entry->first.topic == topic;
       entry = feeds_.erase(entry)) {
    entry->second->changed();
  }
}

void LogFeeds::watch(const Notify& log) {
  const std::unique_ptr<Watcher> watcher = directory_.fs().watcher(log);
  watcher->watch(directory_.path());  // For partitions whose directories come late.
  std::vector<std::shared_ptr<LogFeed>> unwatched;
  while (true) {
    for (const Path& path : watcher->wait({no_deadline, doorbell_.get()})) {
      if (const auto id = parse_partition_name(path.filename().native())) changed(*id);
    }
    eventfd_t rings = 0;
    ::eventfd_read(doorbell_.get(), &rings);
    {
      const std::lock_guard guard(mutex_);
      if (is_stopping_) return;
      std::ranges::move(std::exchange(new_feeds_, {}), std::back_inserter(unwatched));
    }
    begin_watching(*watcher, unwatched);
  }
}

/// Leaves those in `feeds` whose directories are missing.
void LogFeeds::begin_watching(Watcher& watcher, std::vector<std::shared_ptr<LogFeed>>& feeds) {
  std::erase_if(feeds, [&](const std::shared_ptr<LogFeed>& feed) {
    if (!watcher.watch(feed->partition().directory())) return feed.use_count() == 1;
    feed->changed();  // Whatever came before the watch.
    const std::lock_guard guard(feed->mutex_);
    feed->is_watched_ = true;
    return true;
  });
}

}  // namespace klog
