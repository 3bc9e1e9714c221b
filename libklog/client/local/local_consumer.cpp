#include <map>
#include <set>

#include "libklog/client/consumer.h"
#include "libklog/client/local/file_limit.h"
#include "libklog/client/local/local_cursor.h"
#include "libklog/client/local/local_target.h"

namespace klog {
namespace {

using Kind = Target::Kind;

class LocalConsumer final : public Consumer {
 public:
  LocalConsumer(FileSystem& fs, const std::vector<Target>& targets, ConsumerOptions options)
      : fs_(fs), options_(std::move(options)) {
    for (const Target& target : targets) targets_.emplace_back(fs, target);
  }

  Changes poll(const WaitLimit& limit) override {
    Changes changes;
    removed_.clear();
    if (!std::exchange(has_polled_, true)) {
      discover(changes);
      return changes;
    }
    if (!watcher_) {
      // Only now, so that a reader that never waits uses up no watches. What came before them may have been
      // missed.
      watcher_ = fs_.watcher(options_.events.notice);
      for (const LocalTarget& target : targets_) watch_log_directory(target);
      discover(changes);
    }
    if (std::ranges::any_of(last_readable_, &LocalCursor::has_vanished)) discover(changes);
    while (changes.empty()) {
      const std::vector<Path> changed = watcher_->wait(limit);
      if (changed.empty()) break;
      if (std::ranges::any_of(changed, [&](const Path& path) { return log_directories_.contains(path); }))
        discover(changes);
      for (const Path& directory : changed) {
        const auto [first, last] = watched_.equal_range(directory);
        for (auto entry = first; entry != last; ++entry) changes.readable.push_back(entry->second);
      }
    }
    last_readable_.clear();
    for (Cursor* cursor : changes.readable) last_readable_.push_back(static_cast<LocalCursor*>(cursor));
    return changes;
  }

 private:
  struct Entry {
    std::unique_ptr<LocalCursor> cursor;
    bool watched = false;
  };

  void watch_log_directory(const LocalTarget& target) {
    if (target.target().kind == Kind::file || target.target().kind == Kind::copy) return;
    watcher_->watch(target.directory().path());
    log_directories_.insert(target.directory().path());
  }

  /// Brings the cursors in line with the partitions that exist now.
  void discover(Changes& changes) {
    std::map<Path, Entry> current;
    for (const LocalTarget& target : targets_) {
      for (Partition& partition : target.partitions()) {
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
  void watch(Entry& entry, Changes& changes) {
    const Path& directory = entry.cursor->partition().directory();
    entry.watched = watcher_->watch(directory);
    if (entry.watched) watched_.emplace(directory, entry.cursor.get());
    changes.readable.push_back(entry.cursor.get());
  }

  void remove(std::unique_ptr<LocalCursor> cursor, Changes& changes) {
    std::erase_if(watched_, [&](const auto& entry) { return entry.second == cursor.get(); });
    std::erase(changes.readable, cursor.get());
    changes.removed.push_back(cursor.get());
    removed_.push_back(std::move(cursor));
  }

  FileSystem& fs_;
  ConsumerOptions options_;
  std::vector<LocalTarget> targets_;
  std::map<Path, Entry> entries_;
  std::vector<std::unique_ptr<LocalCursor>> removed_;
  std::vector<LocalCursor*> last_readable_;
  bool has_polled_ = false;

  std::unique_ptr<Watcher> watcher_;
  std::set<Path> log_directories_;
  std::multimap<Path, LocalCursor*> watched_;
};

}  // namespace

std::unique_ptr<Consumer> make_consumer(FileSystem& fs, const std::vector<Target>& targets,
                                        const ConsumerOptions& options) {
  return std::make_unique<LocalConsumer>(fs, targets, options);
}

}  // namespace klog
