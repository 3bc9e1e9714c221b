#pragma once

#include <sys/types.h>

#include <csignal>

// A worker never starts its command itself. It forks a guard, which starts the command, and ends only once
// the command and all that it has started are gone. The guard shares the worker's open files, and so its seat
// in the group: if the worker is killed, no other member gets its partitions while its command still runs.

namespace klog {

/// Makes the guard kill the command. It passes SIGINT, SIGTERM and SIGHUP on to the command's process group.
constexpr int guard_kill_signal = SIGUSR1;

/// Lies in memory that the worker, the guard and the command share.
struct GuardReport {
  int start_error = 0;  ///< An errno value, if the command could not be started.
  bool has_ended = false;
  int wait_status = 0;
  /// A stop signal may have reached a process that the command has started, and that was writing its output.
  bool may_have_lost_output = false;
};

struct GuardOrder {
  const char* program;
  char* const* arguments;
  char* const* environment;
  int input;
  /// The pipe for the command's stdout, or -1 to leave it the worker's. With a pipe, what the command has
  /// started may still be writing when it exits. The guard then spares all that until it gets
  /// guard_kill_signal.
  int output;
  int errors;  ///< The pipe for the command's stderr, or -1 to leave it the worker's.
  /// A pipe that closes when the guard ends. With `output`, it gets a byte when the command has exited.
  int news;
  GuardReport* report;
};

/// Returns the guard's process id.
pid_t start_guard(const GuardOrder& order);

}  // namespace klog
