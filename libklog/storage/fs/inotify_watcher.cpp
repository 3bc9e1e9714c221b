#include "libklog/storage/fs/inotify_watcher.h"

#include <sys/inotify.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <set>
#include <utility>

#include "libklog/base/descriptor.h"

namespace klog {
namespace {

constexpr uint32_t events =
    IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR;
constexpr Duration fallback_interval{100};
constexpr Duration last_echo_delay{20'000};

bool is_missing(const Path& path) {
  return ::access(path.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

class InotifyWatcher final : public Watcher {
 public:
  explicit InotifyWatcher(Notify notify) : notify_(std::move(notify)) {}

  bool watch(const Path& directory) override { return add(directory, events); }
  void watch_holders(const Path& file) override { add(file, IN_CLOSE_WRITE); }

  std::vector<Path> wait(const WaitLimit& limit) override {
    WaitLimit step{std::min(limit.deadline, echo_due_), limit.interrupt};
    if (!polled_.empty()) step.deadline = std::min(step.deadline, deadline_after(fallback_interval));
    std::set<Path> changed;
    while (changed.empty()) {
      const WaitResult result = wait_readable(inotify_.get(), step);
      if (result == WaitResult::interrupted) return {};
      changed = polled_;
      std::erase_if(polled_, is_missing);  // A watch ends with its file too.
      if (has_passed(echo_due_)) echo(changed);
      if (result == WaitResult::timed_out) break;
      read_events(changed);
    }
    return {changed.begin(), changed.end()};
  }

 private:
  bool add(const Path& path, uint32_t mask) {
    const int number = inotify_ ? ::inotify_add_watch(inotify_.get(), path.c_str(), mask) : -1;
    if (number >= 0) {
      watched_[number].insert(path);
      return true;
    }
    if (::access(path.c_str(), F_OK) != 0) return false;
    if (!std::exchange(has_warned_, true)) {
      notify_(
          fmt::format("cannot watch {}, so it is checked every {}; raise the fs.inotify limits with sysctl",
                      path, format_duration(fallback_interval)));
    }
    polled_.insert(path);
    return true;
  }

  /// The kernel announces that a file is closed just before it drops the file's locks, and says nothing
  /// afterwards. So a close is told a few more times, at growing distances.
  void echo(std::set<Path>& changed) {
    changed.insert(closed_.begin(), closed_.end());
    echo_delay_ *= 4;
    echo_due_ = echo_delay_ <= last_echo_delay ? deadline_after(echo_delay_) : no_deadline;
  }

  void begin_echo(const std::set<Path>& files) {
    closed_.insert(files.begin(), files.end());
    echo_delay_ = Duration(1);
    echo_due_ = deadline_after(echo_delay_);
  }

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
        if ((event.mask & IN_CLOSE_WRITE) != 0) begin_echo(found->second);
        if ((event.mask & IN_IGNORED) != 0) watched_.erase(found);
      }
    }
  }

  Notify notify_;
  Descriptor inotify_{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  std::map<int, std::set<Path>> watched_;  ///< One directory can go by several paths.
  std::set<Path> polled_;
  bool has_warned_ = false;
  std::set<Path> closed_;
  Duration echo_delay_{};
  Deadline echo_due_ = no_deadline;
};

}  // namespace

std::unique_ptr<Watcher> make_inotify_watcher(const Notify& notify) {
  return std::make_unique<InotifyWatcher>(notify);
}

}  // namespace klog
