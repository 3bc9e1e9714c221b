#include "libklog/client/local/local_consumer.h"

#include "libklog/client/local/file_limit.h"
#include "libklog/client/remote/remote.h"

namespace klog {

using Kind = Target::Kind;

LocalConsumer::LocalConsumer(FileSystem& fs, const std::vector<Target>& targets, ConsumerOptions options)
    : fs_(fs), options_(std::move(options)) {
  for (const Target& target : targets) targets_.emplace_back(fs, target);
}

Consumer::Changes LocalConsumer::poll(const WaitLimit& limit) {
  Changes changes;
  removed_.clear();
  if (!std::exchange(has_polled_, true)) {
    discover(changes);
    return changes;
  }
  // Only now, so that a reader that never waits uses up no watches. What came before them may have been
  // missed.
  const bool begins = !watcher_;
  if (begins) begin_watching();
  if (begins || std::ranges::any_of(last_readable_, &LocalCursor::has_vanished)) discover(changes);
  for (bool waits = !(begins && group_); waits && changes.empty();) waits = wait(limit, changes);
  last_readable_.clear();
  for (Cursor* cursor : changes.readable) last_readable_.push_back(static_cast<LocalCursor*>(cursor));
  return changes;
}

void LocalConsumer::begin_watching() {
  watcher_ = fs_.watcher(options_.events.notice);
  for (const LocalTarget& target : targets_) {
    if (target.target().kind == Kind::file || target.target().kind == Kind::copy) continue;
    watcher_->watch(target.directory().path());
    log_directories_.insert(target.directory().path());
  }
  if (!group_) return;
  watcher_->watch(group_->directory);
  watcher_->watch_holders(group_->lock);
}

/// Returns false if the limit has come, or news of the group.
bool LocalConsumer::wait(const WaitLimit& limit, Changes& changes) {
  const std::vector<Path> changed = watcher_->wait(limit);
  if (std::ranges::any_of(changed, [&](const Path& path) { return log_directories_.contains(path); }))
    discover(changes);
  for (const Path& directory : changed) {
    const auto [first, last] = watched_.equal_range(directory);
    for (auto entry = first; entry != last; ++entry) changes.readable.push_back(entry->second);
  }
  const auto is_of_group = [&](const Path& path) {
    return group_ && (path == group_->directory || path == group_->lock);
  };
  return !changed.empty() && std::ranges::none_of(changed, is_of_group);
}

/// Brings the cursors in line with the partitions that exist now.
void LocalConsumer::discover(Changes& changes) {
  std::map<Path, Entry> current;
  for (const LocalTarget& target : targets_) {
    for (Partition& partition : target.partitions()) {
      if (options_.skips_internal_topics && is_internal_topic(partition.id().topic) &&
          target.target().kind == Kind::directory)
        continue;
      const Path key = partition.is_lone_file() ? target.target().path : partition.directory();
      if (current.contains(key)) continue;
      Entry& entry = current[key];
      if (const auto known = entries_.find(key);
          known != entries_.end() && !known->second.cursor->has_vanished()) {
        entry = std::move(entries_.extract(known).mapped());
      } else {
        entry.cursor = std::make_unique<LocalCursor>(std::move(partition), options_,
                                                     target.target().kind == Kind::directory);
        changes.added.push_back(entry.cursor.get());
      }
      if (watcher_ && !entry.watched) watch(entry, changes);
    }
  }
  // A merge reads all at once: each its segment, and another to look ahead for the end of a transaction.
  const bool all_fit = current.size() <= partitions_that_fit_the_file_limit(2);
  for (auto& [key, entry] : current) entry.cursor->keep_file_open(all_fit);
  for (auto& [key, entry] : std::exchange(entries_, std::move(current)))
    remove(std::move(entry.cursor), changes);
}

/// A partition's directory may come later than the partition; the log directory's watch then leads here
/// again.
void LocalConsumer::watch(Entry& entry, Changes& changes) {
  const Path& directory = entry.cursor->partition().directory();
  entry.watched = watcher_->watch(directory);
  if (entry.watched) watched_.emplace(directory, entry.cursor.get());
  changes.readable.push_back(entry.cursor.get());
}

void LocalConsumer::remove(std::unique_ptr<LocalCursor> cursor, Changes& changes) {
  std::erase_if(watched_, [&](const auto& entry) { return entry.second == cursor.get(); });
  std::erase(changes.readable, cursor.get());
  changes.removed.push_back(cursor.get());
  removed_.push_back(std::move(cursor));
}

std::unique_ptr<Consumer> make_consumer(FileSystem& fs, const std::vector<Target>& targets,
                                        const ConsumerOptions& options) {
  if (are_remote(fs, targets)) return make_remote_consumer(targets, options);
  return std::make_unique<LocalConsumer>(fs, targets, options);
}

}  // namespace klog
