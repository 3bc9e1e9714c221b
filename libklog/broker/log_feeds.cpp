#include "libklog/broker/log_feeds.h"

namespace klog {
namespace {

/// The kernel tells of the server's own appends too. While those go on, its news is taken at this pace.
constexpr Duration pause_while_appending{5};

}  // namespace

LogExtent LogFeed::extent() {
  std::unique_lock guard(mutex_);
  if (is_extent_current_) return *extent_;
  const uint64_t changes = changes_;
  const std::optional<LogExtent> earlier = extent_;
  guard.unlock();
  const LogExtent found = earlier ? update_extent(partition_, *earlier) : find_extent(partition_);
  if (found.tail) bookmarks_.note({found.end, found.tail->base, found.tail->size});
  guard.lock();
  if (!is_extent_current_) extent_ = found;
  if (is_watched_ && changes_ == changes) is_extent_current_ = true;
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
  is_extent_current_ = false;
  const auto listeners = std::exchange(listeners_, {});
  guard.unlock();
  for (const auto& weak : listeners) {
    if (const auto listener = weak.lock()) listener->wake();
  }
}

LogFeeds::LogFeeds(LogDirectory directory, const Notify& log)
    : directory_(std::move(directory)), thread_([this, log] { watch(log); }) {}

LogFeeds::~LogFeeds() {
  {
    const std::lock_guard guard(mutex_);
    is_stopping_ = true;
  }
  doorbell_.ring();
  thread_.join();
}

std::shared_ptr<LogFeed> LogFeeds::of(const ServedTopic& topic, int32_t partition) {
  const TopicPartition id{topic.topic.name, partition};
  const std::lock_guard guard(mutex_);
  std::shared_ptr<LogFeed>& feed = feeds_[id];
  if (!feed || feed->topic_id() != topic.topic.id) {
    feed = new_feeds_.emplace_back(std::make_shared<LogFeed>(directory_.partition(id), topic.topic.id));
    doorbell_.ring();
  }
  return feed;
}

void LogFeeds::changed(const TopicPartition& id) {
  if (tell(id)) has_told_itself_ = true;
}

/// Returns whether the partition has a feed.
bool LogFeeds::tell(const TopicPartition& id) {
  std::unique_lock guard(mutex_);
  const auto found = feeds_.find(id);
  const std::shared_ptr<LogFeed> feed = found == feeds_.end() ? nullptr : found->second;
  guard.unlock();
  if (feed) feed->changed();
  return feed != nullptr;
}

void LogFeeds::forget(const std::string& topic) {
  const std::lock_guard guard(mutex_);
  for (auto entry = feeds_.lower_bound({topic, 0}); entry != feeds_.end() && entry->first.topic == topic;
       entry = feeds_.erase(entry)) {
    entry->second->changed();
  }
}

void LogFeeds::at_next_change_of_directory(std::function<void()> action) {
  const std::lock_guard guard(mutex_);
  directory_action_ = std::move(action);
}

void LogFeeds::tell_of_directory() {
  std::unique_lock guard(mutex_);
  const auto action = std::exchange(directory_action_, nullptr);
  guard.unlock();
  if (action) action();
}

void LogFeeds::watch(const Notify& log) {
  const std::unique_ptr<Watcher> watcher = directory_.fs().watcher(log);
  watcher->watch(directory_.path());  // Also for partitions whose directories come late.
  std::vector<std::shared_ptr<LogFeed>> unwatched;
  while (true) {
    for (const Path& path : watcher->wait({no_deadline, doorbell_.descriptor()})) {
      if (path == directory_.path()) {
        tell_of_directory();
      } else if (const auto id = parse_partition_name(path.filename().native())) {
        tell(*id);
      }
    }
    if (has_told_itself_.exchange(false))
      wait_readable(doorbell_.descriptor(), {deadline_after(pause_while_appending)});
    doorbell_.silence();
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
