#include "libklog/base/waiting.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "libklog/base/error.h"

namespace klog {
namespace {

using Clock = std::chrono::steady_clock;

int poll_timeout_ms(Deadline deadline) {
  if (deadline == no_deadline) return -1;
  return static_cast<int>(
      std::clamp<int64_t>(std::chrono::ceil<Duration>(deadline - Clock::now()).count(), 0, INT_MAX));
}

}  // namespace

Deadline deadline_after(Duration duration) {
  return duration > std::chrono::years(100) ? no_deadline : Clock::now() + duration;
}

bool has_passed(Deadline deadline) { return deadline != no_deadline && Clock::now() >= deadline; }

WaitResult wait_readable(int descriptor, const WaitLimit& limit) {
  while (true) {
    std::array<pollfd, 2> watched{{{limit.interrupt, POLLIN, 0}, {descriptor, POLLIN, 0}}};
    if (::poll(watched.data(), watched.size(), poll_timeout_ms(limit.deadline)) < 0 && errno != EINTR) {
      fail_system(errno, "wait for", "input");
    }
    if (watched[0].revents != 0) return WaitResult::interrupted;
    if (watched[1].revents != 0) return WaitResult::ready;
    if (has_passed(limit.deadline)) return WaitResult::timed_out;
  }
}

}  // namespace klog
