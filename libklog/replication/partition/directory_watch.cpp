#include "libklog/replication/partition/directory_watch.h"

#include <system_error>

#include "libklog/replication/partition/log_view.h"

namespace klog {
namespace {

constexpr Duration pause_while_writing{5};

}  // namespace

void DirectoryWatch::start(const Notify& log) {
  directory_id_ = directory_.fs().info(directory_.path()).value_or(FileInfo()).id;
  is_running_ = true;
  try {
    thread_ = std::thread([this, log] { run(log); });
  } catch (const std::system_error& error) {
    fail_system(error.code().value(), "start", "a thread");
  }
}

void DirectoryWatch::stop() {
  {
    const std::lock_guard guard(mutex_);
    is_running_ = false;
    views_.clear();
  }
  doorbell_.ring();
  if (thread_.joinable()) thread_.join();
}

void DirectoryWatch::add(std::shared_ptr<LogView> view) {
  const std::lock_guard guard(mutex_);
  if (!is_running_) return;
  views_[edited_.emplace_back(view->directory().directory())] = std::move(view);
  doorbell_.ring();
}

void DirectoryWatch::remove(const LogView& view) {
  const std::lock_guard guard(mutex_);
  const auto found = views_.find(view.directory().directory());
  if (found == views_.end() || found->second.get() != &view) return;
  edited_.push_back(found->first);
  views_.erase(found);
  doorbell_.ring();
}

void DirectoryWatch::listen(Listener listener) {
  const std::lock_guard guard(mutex_);
  listeners_.push_back(std::move(listener));
}

void DirectoryWatch::listen_for_writers(std::function<void()> listener) {
  const std::lock_guard guard(mutex_);
  writers_listener_ = std::move(listener);
}

void DirectoryWatch::tell_of_writers() {
  std::unique_lock guard(mutex_);
  const std::function<void()> listener = writers_listener_;
  guard.unlock();
  if (listener) listener();
}

std::shared_ptr<LogView> DirectoryWatch::find(const Path& path) {
  const std::lock_guard guard(mutex_);
  const auto found = views_.find(path);
  return found == views_.end() ? nullptr : found->second;
}

void DirectoryWatch::run(const Notify& log) {
  const std::unique_ptr<Watcher> watcher = directory_.fs().watcher(log);
  watcher->watch(directory_.path());
  const Path writer_slots = directory_.entry(file_name::writer_slots);
  watcher->watch_holders(writer_slots);
  tell_of_writers();
  while (true) {
    for (const Path& path : watcher->wait({no_deadline, doorbell_.descriptor()})) {
      if (path == directory_.path()) {
        for (const Path& missing : std::exchange(missing_, {})) update_watch(*watcher, missing);
        tell_of_log_directory(log);
      } else if (path == writer_slots) {
        tell_of_writers();
      } else if (const auto view = find(path)) {
        view->note_change();
      }
    }
    if (has_own_writes_.exchange(false))
      wait_readable(doorbell_.descriptor(), {deadline_after(pause_while_writing)});
    doorbell_.silence();
    std::unique_lock guard(mutex_);
    if (!is_running_) return;
    const std::vector<Path> edited = std::exchange(edited_, {});
    guard.unlock();
    for (const Path& path : edited) update_watch(*watcher, path);
  }
}

void DirectoryWatch::update_watch(Watcher& watcher, const Path& path) {
  const auto view = find(path);
  if (!view) return watcher.unwatch(path);
  if (watcher.watch(path)) return view->note_watched();
  missing_.insert(path);
}

void DirectoryWatch::tell_of_log_directory(const Notify& log) {
  bool is_replaced = false;
  best_effort("requests meet the same error, and say why", [&] {
    const auto found = directory_.fs().info(directory_.path());
    is_replaced = found && std::exchange(directory_id_, found->id) != found->id;
  });
  std::unique_lock guard(mutex_);
  const std::vector<Listener> listeners = listeners_;
  guard.unlock();
  for (const Listener& listener : listeners)
    run_or_report(log, "cannot follow a change of the log directory", [&] { listener(is_replaced); });
}

}  // namespace klog
