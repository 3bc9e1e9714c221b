#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "libklog/base/doorbell.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

class LogView;

/// The thread that hears from the kernel when a partition's directory or the log directory changes, and
/// passes that on. Any thread may call it.
class DirectoryWatch {
 public:
  using Listener = std::function<void(bool is_replaced)>;

  explicit DirectoryWatch(LogDirectory directory) : directory_(std::move(directory)) {}
  ~DirectoryWatch() { stop(); }

  void start(const Notify& log);
  void stop();

  /// Tells the view of each change in its partition's directory. It replaces an earlier view of the same.
  void add(std::shared_ptr<LogView> view);
  void remove(const LogView& view);
  /// The listener hears of each change to an entry of the log directory.
  void listen(Listener listener);
  /// The listener hears when a writer on a path that has had transactions may have ended.
  void listen_for_writers(std::function<void()> listener);
  /// The kernel tells of the server's own writes too. While they go on, its news is taken at a slow pace.
  void note_own_write() { has_own_writes_ = true; }

 private:
  void run(const Notify& log);
  void tell_of_log_directory(const Notify& log);
  void tell_of_writers();
  std::shared_ptr<LogView> find(const Path& path);
  void update_watch(Watcher& watcher, const Path& path);

  const LogDirectory directory_;
  std::atomic<bool> has_own_writes_ = false;
  Doorbell doorbell_;
  std::thread thread_;
  // Only the thread uses these two.
  FileId directory_id_;
  std::set<Path> missing_;  ///< The directories of views that could not be watched, as they did not exist.

  std::mutex mutex_;
  std::map<Path, std::shared_ptr<LogView>> views_;
  std::vector<Path> edited_;  ///< The keys of views_ that have come or gone since the thread last looked.
  std::vector<Listener> listeners_;
  std::function<void()> writers_listener_;
  bool is_running_ = false;
};

}  // namespace klog
