#include "libklog/storage/fs/inotify_watcher.h"

#include <sys/inotify.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <set>

#include "libklog/base/descriptor.h"

namespace klog {
namespace {

constexpr uint32_t events =
    IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR;
constexpr Duration fallback_interval{100};

class InotifyWatcher final : public Watcher {
 public:
  explicit InotifyWatcher(Notify notify) : notify_(std::move(notify)) {}

  bool watch(const Path& directory) override {
    const int number = inotify_ ? ::inotify_add_watch(inotify_.get(), directory.c_str(), events) : -1;
    if (number >= 0) {
      watched_[number].insert(directory);
      return true;
    }
    if (::access(directory.c_str(), F_OK) != 0) return false;
    if (polled_.empty()) {
      notify_(
          fmt::format("cannot watch {}, so it is checked every {}; raise the fs.inotify limits with sysctl",
                      directory, format_duration(fallback_interval)));
    }
    polled_.insert(directory);
    return true;
  }

  std::vector<Path> wait(const WaitLimit& limit) override {
    WaitLimit step = limit;
    if (!polled_.empty()) step.deadline = std::min(limit.deadline, deadline_after(fallback_interval));
    std::set<Path> changed;
    while (changed.empty()) {
      const WaitResult result = wait_readable(inotify_.get(), step);
      if (result == WaitResult::interrupted) return {};
      changed = polled_;
      if (result == WaitResult::timed_out) break;
      read_events(changed);
    }
    return {changed.begin(), changed.end()};
  }

 private:
  void read_events(std::set<Path>& changed) {
    alignas(inotify_event) std::array<char, 16 * kib> buffer;
    const ssize_t size = ::read(inotify_.get(), buffer.data(), buffer.size());
    for (ssize_t at = 0; at < size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(&buffer[at]);
      at += static_cast<ssize_t>(sizeof event + event.len);
      if ((event.mask & IN_Q_OVERFLOW) != 0) {
        for (const auto& [number, paths] : watched_) changed.insert(paths.begin(), paths.end());
      } else if (const auto found = watched_.find(event.wd); found != watched_.end()) {
        changed.insert(found->second.begin(), found->second.end());
        if ((event.mask & IN_IGNORED) != 0) watched_.erase(found);
      }
    }
  }

  Notify notify_;
  Descriptor inotify_{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  std::map<int, std::set<Path>> watched_;  ///< One directory can go by several paths.
  std::set<Path> polled_;
};

}  // namespace

std::unique_ptr<Watcher> make_inotify_watcher(const Notify& notify) {
  return std::make_unique<InotifyWatcher>(notify);
}

}  // namespace klog
