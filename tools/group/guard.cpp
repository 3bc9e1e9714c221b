#include "tools/group/guard.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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
      (order.output < 0 || ::dup2(order.output, STDOUT_FILENO) >= 0))
    ::execvpe(order.program, order.arguments, order.environment);
  order.report->start_error = errno;
  ::_exit(1);
}

/// Leaves it unreaped, so that the number of its process group cannot pass to a stranger. Returns whether the
/// guard was told to kill it.
bool await_command(pid_t command) {
  const sigset_t signals = awaited_signals();
  bool is_killed = false;
  while (true) {
    const int number = ::sigwaitinfo(&signals, nullptr);
    if (number > 0 && number != SIGCHLD) ::kill(-command, number == guard_kill_signal ? SIGKILL : number);
    if (number == guard_kill_signal) {
      ::kill(command, SIGKILL);  // It may have left its group.
      is_killed = true;
    }
    for (siginfo_t ended{}; ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;
         ended = {}) {
      if (ended.si_pid == command) return is_killed;
      ::waitpid(ended.si_pid, nullptr, 0);
    }
  }
}

/// It passes no signal on. One that ended a process that is still writing would cut the output short unseen.
void await_end_of_output(int news) {
  const sigset_t signals = awaited_signals();
  if (::write(news, "", 1) != 1) return;
  while (::sigwaitinfo(&signals, nullptr) != guard_kill_signal) {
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
  const bool is_killed = await_command(command);
  if (order.output >= 0 && !is_killed) await_end_of_output(order.news);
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
