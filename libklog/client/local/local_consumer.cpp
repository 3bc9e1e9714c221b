#include "libklog/client/local/local_consumer.h"

#include "libklog/base/file_limit.h"
#include "libklog/client/remote/remote.h"

namespace klog {

using Kind = Target::Kind;

namespace {

constexpr Duration dead_writer_interval{100};

LogDirectory log_directory_of(const PartitionDirectory& partition) {
  return {partition.fs(), parent_of(partition.directory())};
}

/// Empty if the topic is missing, or has no id.
std::string topic_id_of(const PartitionDirectory& partition) {
  std::string id;
  best_effort("reading a partition must not depend on a file outside it", [&] {
    id = log_directory_of(partition).find_topic(partition.id().topic).value_or(Topic()).id;
  });
  return id;
}

}  // namespace

LocalConsumer::LocalConsumer(FileSystem& fs, const std::vector<Target>& targets, ConsumerOptions options)
    : fs_(fs), options_(std::move(options)) {
  for (const Target& target : targets) targets_.emplace_back(fs, target);
}

Consumer::Changes LocalConsumer::poll(const WaitLimit& limit) {
  Changes changes;
  removed_.clear();
  if (!std::exchange(has_polled_, true)) {
    discover(limit, changes);
    return changes;
  }
  // Watching begins only now, so that a reader that never waits uses up no watches. A change before this
  // point may have been missed.
  const bool begins = !watcher_;
  if (begins) begin_watching();
  if (begins || must_discover_ || std::ranges::any_of(last_readable_, &LocalCursor::has_vanished))
    discover(limit, changes);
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
  has_news_of_group_ = true;
}

/// Returns false if the limit has come, or the group's members have changed.
bool LocalConsumer::wait(const WaitLimit& limit, Changes& changes) {
  const std::vector<Path> changed =
      watcher_->wait({std::min(limit.deadline, held_back_due_), limit.interrupt});
  if (std::ranges::any_of(changed, [&](const Path& path) { return log_directories_.contains(path); }))
    discover(limit, changes);
  for (const Path& directory : changed) {
    const auto [first, last] = watched_.equal_range(directory);
    for (auto entry = first; entry != last; ++entry) changes.readable.push_back(entry->second);
  }
  const bool retries = has_passed(held_back_due_);
  if (retries) {
    held_back_due_ = no_deadline;
    for (Cursor* cursor : changes.readable) held_back_.erase(static_cast<LocalCursor*>(cursor));
    for (LocalCursor* cursor : std::exchange(held_back_, {})) changes.readable.push_back(cursor);
  }
  const auto is_of_group = [&](const Path& path) {
    return group_ && (path == group_->directory || path == group_->lock);
  };
  if (std::ranges::none_of(changed, is_of_group)) return retries || !changed.empty();
  has_news_of_group_ = true;
  return false;
}

LocalConsumer::Listing LocalConsumer::list() const {
  Listing listing;
  for (const LocalTarget& target : targets_) {
    for (PartitionDirectory& partition : target.partitions()) {
      if (options_.leaves_out(target.target(), partition.id().topic)) continue;
      Path key = partition.is_lone_file() ? target.target().path : partition.directory();
      listing.push_back({std::move(key), std::move(partition), &target});
    }
  }
  return listing;
}

/// Waits while partitions that were followed are missing, and may come back. Nothing if it is interrupted.
std::optional<LocalConsumer::Listing> LocalConsumer::list_after_moves(const WaitLimit& limit) {
  if (!options_.follows || entries_.empty()) return list();
  for (MovePatience patience;;) {
    std::optional<Listing> listing;
    unless_error(ErrorCode::not_found, [&] { listing = list(); });
    if (!awaits_move(listing, patience)) return listing ? std::move(*listing) : list();
    if (wait_readable(-1, {deadline_after(MovePatience::interval), limit.interrupt}) ==
            WaitResult::interrupted ||
        has_passed(options_.deadline))
      return std::nullopt;
  }
}

/// There is no `listing` if a target is missing.
bool LocalConsumer::awaits_move(const std::optional<Listing>& listing, MovePatience& patience) const {
  std::set<Path> listed;
  if (listing) {
    for (const Selected& selected : *listing) listed.insert(selected.key);
  }
  for (const auto& [key, entry] : entries_) {
    const LocalCursor& cursor = *entry.cursor;
    const PartitionDirectory& partition = cursor.partition();
    if (cursor.topic_id().empty() || (listed.contains(key) && !cursor.is_displaced())) continue;
    const std::string id = topic_id_of(partition);
    if (id.empty() && may_be_moving(fs_, parent_of(partition.directory()))) return patience.lasts(partition);
    if (id == cursor.topic_id() && (!fs_.exists(key) || lacks_its_end(partition, cursor.reached()) ||
                                    (listing && !listed.contains(key))))
      return patience.lasts(partition);
  }
  return false;
}

/// Lets a displaced cursor go on if the directory that has replaced its own holds the same log.
void LocalConsumer::settle(Entry& entry, Changes& changes) {
  LocalCursor& cursor = *entry.cursor;
  if (!cursor.is_displaced()) return;
  const PartitionDirectory& partition = cursor.partition();
  if (topic_id_of(partition) != cursor.topic_id() || !fs_.exists(partition.directory()) ||
      find_log_end(partition).offset < cursor.reached())
    return cursor.give_up();
  cursor.reopen();
  changes.readable.push_back(&cursor);
}

/// `topic_ids` remembers the ids that have been looked up, by the path of their topic.
LocalConsumer::Entry LocalConsumer::make_entry(const Selected& selected,
                                               std::map<Path, std::string>& topic_ids) {
  const Kind kind = selected.target->target().kind;
  auto cursor = std::make_unique<LocalCursor>(selected.partition, options_, kind == Kind::directory);
  cursor->on_held_back([this, held = cursor.get()] {
    held_back_.insert(held);
    held_back_due_ = std::min(held_back_due_, deadline_after(dead_writer_interval));
  });
  if (options_.follows && kind != Kind::file && kind != Kind::copy) {
    const auto [id, is_new] = topic_ids.try_emplace(selected.target->directory().entry(cursor->id().topic));
    if (is_new) id->second = topic_id_of(selected.partition);
    if (!id->second.empty()) cursor->survive_moves(id->second, [this] { must_discover_ = true; });
  }
  return {std::move(cursor)};
}

/// Brings the cursors in line with the partitions that exist now.
void LocalConsumer::discover(const WaitLimit& limit, Changes& changes) {
  const std::optional<Listing> listing = list_after_moves(limit);
  must_discover_ = !listing;
  if (!listing) return;
  for (auto& [key, entry] : entries_) settle(entry, changes);
  std::map<Path, Entry> current;
  std::map<Path, std::string> topic_ids;
  for (const Selected& selected : *listing) {
    if (current.contains(selected.key)) continue;
    Entry& entry = current[selected.key];
    if (const auto known = entries_.find(selected.key);
        known != entries_.end() && !known->second.cursor->has_vanished()) {
      entry = std::move(entries_.extract(known).mapped());
    } else {
      entry = make_entry(selected, topic_ids);
      changes.added.push_back(entry.cursor.get());
    }
    if (watcher_ && !entry.watched) watch(entry, changes);
  }
  // A merge reads all partitions at once. Each needs its segment, and another file to look ahead for the end
  // of a transaction.
  const bool all_fit = current.size() <= partitions_that_fit_the_file_limit(2);
  for (auto& [key, entry] : current) entry.cursor->keep_file_open(all_fit);
  for (auto& [key, entry] : std::exchange(entries_, std::move(current)))
    remove(std::move(entry.cursor), changes);
  const std::set<Cursor*> removed(changes.removed.begin(), changes.removed.end());
  std::erase_if(changes.readable, [&](Cursor* cursor) { return removed.contains(cursor); });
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
  const Path& directory = cursor->partition().directory();
  for (auto [entry, last] = watched_.equal_range(directory); entry != last;)
    entry = entry->second == cursor.get() ? watched_.erase(entry) : std::next(entry);
  if (watcher_ && !watched_.contains(directory) && !entries_.contains(directory))
    watcher_->unwatch(directory);
  cursor->on_held_back({});
  held_back_.erase(cursor.get());
  changes.removed.push_back(cursor.get());
  removed_.push_back(std::move(cursor));
}

std::unique_ptr<Consumer> make_consumer(FileSystem& fs, const std::vector<Target>& targets,
                                        const ConsumerOptions& options) {
  if (are_remote(fs, targets)) return make_remote_consumer(targets, options);
  return std::make_unique<LocalConsumer>(fs, targets, options);
}

}  // namespace klog
