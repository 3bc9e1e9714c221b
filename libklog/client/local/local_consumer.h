#pragma once

#include <map>
#include <set>
#include <utility>

#include "libklog/client/consumer.h"
#include "libklog/client/local/local_cursor.h"
#include "libklog/client/local/local_target.h"
#include "libklog/group/roster.h"
#include "libklog/storage/partition/relocation.h"

namespace klog {

/// The Consumer for paths. It waits for changes with a Watcher, and keeps its place when a directory is moved
/// or replaced.
class LocalConsumer final : public Consumer {
 public:
  LocalConsumer(FileSystem& fs, const std::vector<Target>& targets, ConsumerOptions options);

  /// Makes a change among the members of `group` end a wait too, with empty Changes. Call it before the first
  /// wait.
  void wake_for(GroupFiles group) { group_ = std::move(group); }

  /// Whether the polls since the last call have seen, or may have missed, such a change.
  bool take_news_of_group() { return std::exchange(has_news_of_group_, false); }

  Changes poll(const WaitLimit& limit) override;

 private:
  struct Entry {
    std::unique_ptr<LocalCursor> cursor;
    bool watched = false;
  };

  /// A partition that a target selects.
  struct Selected {
    Path key;  ///< The partition's key in entries_.
    PartitionDirectory partition;
    const LocalTarget* target;
  };
  using Listing = std::vector<Selected>;

  void begin_watching();
  bool wait(const WaitLimit& limit, Changes& changes);
  Listing list() const;
  std::optional<Listing> list_after_moves(const WaitLimit& limit);
  bool awaits_move(const std::optional<Listing>& listing, MovePatience& patience) const;
  void settle(Entry& entry, Changes& changes);
  Entry make_entry(const Selected& selected, std::map<Path, std::string>& topic_ids);
  void discover(const WaitLimit& limit, Changes& changes);
  void watch(Entry& entry, Changes& changes);
  void remove(std::unique_ptr<LocalCursor> cursor, Changes& changes);

  FileSystem& fs_;
  ConsumerOptions options_;
  std::vector<LocalTarget> targets_;
  std::map<Path, Entry> entries_;
  std::vector<std::unique_ptr<LocalCursor>> removed_;
  std::vector<LocalCursor*> last_readable_;
  bool has_polled_ = false;
  /// Set when a cursor's directory has moved, or the last discovery was interrupted.
  bool must_discover_ = false;

  std::unique_ptr<Watcher> watcher_;
  std::set<Path> log_directories_;
  std::multimap<Path, LocalCursor*> watched_;
  /// The cursors that wait for a writer on a path. Its death changes no file, so they are tried again soon.
  std::set<LocalCursor*> held_back_;
  Deadline held_back_due_ = no_deadline;
  std::optional<GroupFiles> group_;
  bool has_news_of_group_ = false;
};

}  // namespace klog
