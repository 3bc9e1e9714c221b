#include "tools/group/supervisor.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "libklog/base/error.h"
#include "libklog/base/wait_any.h"
#include "tools/group/guard.h"
#include "tools/shared/cli/interrupt.h"

namespace klog {
namespace {

constexpr size_t max_output_bytes = 256 * mib;

int events_of_pipe(int pipe) {
  pollfd state{pipe, POLLIN, 0};
  TEMP_FAILURE_RETRY(::poll(&state, 1, 0));
  return state.revents;
}

}  // namespace

Supervisor::Supervisor(pid_t guard, const RunLimits& limits, int pipe, ByteBuffer* output, int error_pipe)
    : guard_(guard),
      limits_(limits),
      pipe_(pipe),
      output_(output),
      error_pipe_(error_pipe),
      timeout_(limits.timeout ? deadline_after(*limits.timeout) : no_deadline) {}

void Supervisor::watch(int news) {
  while (true) {
    const WaitLimit limit{std::min(timeout_, kill_due_), limits_.interrupt};
    if (wait_for_any({{news, POLLIN, 0}, {pipe_, POLLIN, 0}, {error_pipe_, POLLIN, 0}}, limit) ==
        WaitResult::interrupted) {
      limits_.interrupt = -1;
      send(Interrupt::stop_signal());
    }
    if (pipe_ >= 0 && events_of_pipe(pipe_) != 0) read_output();
    if (error_pipe_ >= 0 && events_of_pipe(error_pipe_) != 0) pass_errors_on();
    if (events_of_pipe(news) != 0) {
      char byte = 0;
      if (TEMP_FAILURE_RETRY(::read(news, &byte, 1)) <= 0) break;
      note_exit();
    }
    const bool is_over = has_exited_ && pipe_ < 0;
    is_over ? kill_all() : keep_deadlines();
  }
  // The guard ends by itself only if it fails, or after it was told to kill.
  while (pipe_ >= 0 && events_of_pipe(pipe_) != 0) read_output();
  while (error_pipe_ >= 0 && events_of_pipe(error_pipe_) != 0) pass_errors_on();
}

void Supervisor::pass_errors_on() {
  std::array<char, 16 * kib> piece{};
  const ssize_t count = TEMP_FAILURE_RETRY(::read(error_pipe_, piece.data(), piece.size()));
  if (count < 0) fail_system(errno, "read", "the command's standard error");
  if (count == 0) error_pipe_ = -1;
  error_output_.append(piece.data(), count);
  error_output_.erase(0, error_output_.size() - std::min(error_output_.size(), limits_.error_output_bytes));
  // As with the worker's own messages, a stderr that takes nothing stops no work.
  for (ssize_t written = 0, more = 1; written < count && more > 0; written += more)
    more = TEMP_FAILURE_RETRY(::write(STDERR_FILENO, piece.data() + written, count - written));
}

void Supervisor::read_output() {
  constexpr size_t piece_bytes = 64 * kib;
  const ssize_t count = TEMP_FAILURE_RETRY(::read(pipe_, output_->room(piece_bytes), piece_bytes));
  if (count < 0) fail_system(errno, "read", "the command's output");
  output_->commit(count);
  if (count == 0) pipe_ = -1;
  if (output_->size() <= max_output_bytes) return;
  output_->clear();
  broken_limit_ = fmt::format("more than {} of output", format_size(max_output_bytes));
  pipe_ = -1;
  kill_all();
}

void Supervisor::note_exit() {
  has_exited_ = true;
  kill_due_ = std::min(kill_due_, deadline_after(limits_.kill_after));
}

void Supervisor::keep_deadlines() {
  if (has_passed(timeout_)) {
    broken_limit_ = fmt::format("timed out after {}", format_duration(*limits_.timeout));
    has_exited_ ? kill_all() : send(SIGTERM);
  }
  if (has_passed(kill_due_)) kill_all();
}

void Supervisor::send(int signal) {
  ::kill(guard_, signal);
  timeout_ = no_deadline;
  kill_due_ = std::min(kill_due_, deadline_after(limits_.kill_after));
}

void Supervisor::kill_all() {
  // A pipe that has lost its writers is whole, however much of it is still to be read.
  if (pipe_ >= 0 && (events_of_pipe(pipe_) & POLLHUP) == 0) has_cut_output_ = true;
  ::kill(guard_, guard_kill_signal);
  timeout_ = kill_due_ = no_deadline;
}

}  // namespace klog
