#pragma once

#include <map>
#include <set>

#include "libklog/client/consumer.h"
#include "libklog/client/local/local_cursor.h"
#include "libklog/client/local/local_target.h"
#include "libklog/group/roster.h"

namespace klog {

class LocalConsumer final : public Consumer {
 public:
  LocalConsumer(FileSystem& fs, const std::vector<Target>& targets, ConsumerOptions options);

  /// A change among the members of this group ends a wait too, without Changes. Call it before any wait.
  void wake_for(GroupFiles group) { group_ = std::move(group); }

  Changes poll(const WaitLimit& limit) override;

 private:
  struct Entry {
    std::unique_ptr<LocalCursor> cursor;
    bool watched = false;
  };

  void begin_watching();
  bool wait(const WaitLimit& limit, Changes& changes);
  void discover(Changes& changes);
  void watch(Entry& entry, Changes& changes);
  void remove(std::unique_ptr<LocalCursor> cursor, Changes& changes);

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
  std::optional<GroupFiles> group_;
};

}  // namespace klog
