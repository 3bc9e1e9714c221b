#include "tools/shared/cli/interrupt.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <utility>

#include "libklog/base/error.h"
#include "libklog/storage/fs/lock_waits.h"

namespace klog {
namespace {

std::atomic<int> signal_received = 0;
int signal_event = -1;  // Never closed: a signal may come at any time.
unsigned patience_seconds = 0;

void note_signal(int number) {
  const int saved = errno;
  if (signal_received.exchange(number) == 0) ::alarm(1);
  ::eventfd_write(signal_event, 1);
  errno = saved;
}

/// Runs each second after a stop signal. Everything is safe to kill, and whoever holds a lock may be stopped.
void check_stopping(int /*alarm*/) {
  constexpr unsigned seconds_behind_a_lock = 2;
  static unsigned seconds = 0;
  static unsigned seconds_waited = 0;
  static int64_t ended_before = -1;
  const int64_t ended = lock_waits.ended;
  const bool waits = lock_waits.begun > ended;
  seconds_waited =
      std::exchange(ended_before, ended) == ended && waits ? seconds_waited + 1 : unsigned{waits};
  if (++seconds == patience_seconds || seconds_waited >= seconds_behind_a_lock) Interrupt::obey_stop_signal();
  ::alarm(1);
}

}  // namespace

Interrupt::Interrupt() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) fail_system(errno, "create", "an epoll descriptor");
}

void Interrupt::on_closed_output() {
  // Errors and hang-ups are reported without being asked for. A file cannot be watched, and does not close.
  epoll_event nothing_else{};
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, STDOUT_FILENO, &nothing_else);
}

void Interrupt::on_stop_signals(std::chrono::seconds patience) {
  patience_seconds = static_cast<unsigned>(patience.count());
  std::signal(SIGALRM, check_stopping);
  signal_event = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  epoll_event readable{.events = EPOLLIN, .data = {}};
  if (::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, signal_event, &readable) != 0)
    fail_system(errno, "watch for", "signals");
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = note_signal;
    action.sa_flags = 0;
    ::sigaction(number, &action, nullptr);
  }
}

int Interrupt::stop_signal() { return signal_received; }

void Interrupt::obey_stop_signal() {
  if (stop_signal() == 0) return;
  std::signal(stop_signal(), SIG_DFL);
  std::raise(stop_signal());
}

}  // namespace klog
