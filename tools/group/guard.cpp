#include "tools/group/guard.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>

#include "libklog/base/descriptor.h"
#include "libklog/base/error.h"

// All but start_guard() runs after a fork, so it neither allocates nor throws.

namespace klog {
namespace {

constexpr std::array passed_signals{SIGINT, SIGTERM, SIGHUP};

sigset_t awaited_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : passed_signals) ::sigaddset(&signals, number);
  ::sigaddset(&signals, guard_kill_signal);
  ::sigaddset(&signals, SIGCHLD);
  return signals;
}

/// Gives this process a process group of its own, and `signal` when its parent dies.
void tie_to(pid_t parent, int signal) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, signal);
  if (::getppid() != parent) ::_exit(1);
}

[[noreturn]] void become_command(const GuardOrder& order, pid_t guard, const sigset_t& mask) {
  tie_to(guard, SIGKILL);
  // Until the exec, the worker's handlers would tell the worker to stop.
  for (const int number : passed_signals) {
    if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
  if (::dup2(order.input, STDIN_FILENO) >= 0 &&
      (order.output < 0 || ::dup2(order.output, STDOUT_FILENO) >= 0) &&
      (order.errors < 0 || ::dup2(order.errors, STDERR_FILENO) >= 0))
    ::execvpe(order.program, order.arguments, order.environment);
  order.report->start_error = errno;
  ::_exit(1);
}

/// Whether a thread of `process` has more than `count` children, which is 0 or 1. In doubt it has.
bool has_more_children_than(pid_t process, int count) {
  std::array<char, 64> path{};
  fmt::format_to_n(path.data(), path.size() - 1, "/proc/{}/task", process);
  const Descriptor threads(::open(path.data(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  alignas(dirent64) std::array<char, 4096> entries{};
  ssize_t size = 0;
  while ((size = ::getdents64(threads.get(), entries.data(), entries.size())) > 0) {
    for (ssize_t at = 0; at < size;) {
      const auto* thread = reinterpret_cast<const dirent64*>(entries.data() + at);
      at += thread->d_reclen;
      const char* name = thread->d_name;
      if (*name == '.') continue;
      *fmt::format_to_n(path.data(), path.size() - 1, "{}/children", name).out = '\0';
      const Descriptor children(::openat(threads.get(), path.data(), O_RDONLY | O_CLOEXEC));
      std::array<char, 32> text{};  // A blank follows each number.
      if (::read(children.get(), text.data(), text.size()) < 0 || std::ranges::count(text, ' ') > count)
        return true;
    }
  }
  return size < 0;
}

/// A command answers for itself with its exit status. Nothing answers for a filter that it has started, which
/// may die of the signal with output in its buffer.
void pass_signal_on(const siginfo_t& signal, pid_t command, const GuardOrder& order) {
  // Another sender than the worker, such as a service manager, may have signalled every process itself.
  const bool reaches_only_command = order.output >= 0 && signal.si_pid == ::getppid() &&
                                    !has_more_children_than(command, 0) &&
                                    !has_more_children_than(::getpid(), 1);
  if (order.output >= 0 && !reaches_only_command) order.report->may_have_lost_output = true;
  ::kill(reaches_only_command ? command : -command, signal.si_signo);
}

/// Leaves it unreaped, so that the number of its process group cannot pass to a stranger. Returns whether the
/// guard was told to kill it.
bool await_command(pid_t command, const GuardOrder& order) {
  const sigset_t signals = awaited_signals();
  bool is_killed = false;
  while (true) {
    siginfo_t signal{};
    const int number = ::sigwaitinfo(&signals, &signal);
    if (number == guard_kill_signal) {
      ::kill(-command, SIGKILL);
      ::kill(command, SIGKILL);  // It may have left its group.
      is_killed = true;
    } else if (number > 0 && number != SIGCHLD) {
      pass_signal_on(signal, command, order);
    }
    for (siginfo_t ended{}; ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;
         ended = {}) {
      if (ended.si_pid == command) return is_killed;
      ::waitpid(ended.si_pid, nullptr, 0);
    }
  }
}

/// It passes no signal on. One that ended a process that is still writing would cut the output short unseen.
void await_end_of_output(const GuardOrder& order) {
  const sigset_t signals = awaited_signals();
  if (::write(order.news, "", 1) != 1) return;
  siginfo_t signal{};
  for (int number = 0; number != guard_kill_signal; number = ::sigwaitinfo(&signals, &signal)) {
    if (number > 0 && number != SIGCHLD && signal.si_pid != ::getppid())
      order.report->may_have_lost_output = true;
  }
}

/// One of this process's children, or 0.
pid_t any_child() {
  std::array<char, 16> text{};
  const Descriptor children(::open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC));
  pid_t child = 0;
  if (::read(children.get(), text.data(), text.size()) > 0) std::from_chars(text.begin(), text.end(), child);
  return child;
}

/// Whatever the command has started becomes the guard's child once its own parent has gone.
void end_descendants(pid_t command) {
  while (::waitpid(-command, nullptr, 0) > 0) {
  }
  while (::waitpid(-1, nullptr, WNOHANG) >= 0) {
    const pid_t child = any_child();
    if (child == 0 || ::kill(child, SIGKILL) != 0) return;
    ::waitpid(child, nullptr, 0);
  }
}

[[noreturn]] void guard(const GuardOrder& order, pid_t worker, const sigset_t& mask) {
  tie_to(worker, guard_kill_signal);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_NAME, "klog-guard");  // So that `killall -9 klog-group` spares it.
  const pid_t self = ::getpid();
  const pid_t command = ::fork();
  if (command == 0) become_command(order, self, mask);
  if (command < 0) {
    order.report->start_error = errno;
    ::_exit(1);
  }
  ::setpgid(command, command);
  if (order.output >= 0) ::close(order.output);
  const bool is_killed = await_command(command, order);
  if (order.output >= 0 && !is_killed) await_end_of_output(order);
  ::kill(-command, SIGKILL);
  ::waitpid(command, &order.report->wait_status, 0);
  order.report->has_ended = true;
  end_descendants(command);
  ::_exit(0);
}

}  // namespace

pid_t start_guard(const GuardOrder& order) {
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, no exit status would be kept.
  const sigset_t signals = awaited_signals();
  sigset_t mask;
  ::sigprocmask(SIG_BLOCK, &signals, &mask);
  const pid_t worker = ::getpid();
  const pid_t child = ::fork();
  if (child == 0) guard(order, worker, mask);
  const int error = errno;
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
  if (child < 0) fail_system(error, "start", order.program);
  return child;
}

}  // namespace klog
