#pragma once

#include <chrono>

#include "libklog/base/descriptor.h"

namespace klog {

/// Gathers the reasons to stop waiting into one descriptor, for a WaitLimit.
class Interrupt {
 public:
  Interrupt();

  int descriptor() const { return epoll_.get(); }

  /// Fires when nobody reads stdout any more, so that an idle follower does not outlive its pipeline.
  void on_closed_output();
  /// Fires at SIGINT, SIGTERM or SIGHUP, instead of ending the process. A second one changes nothing, as
  /// timeout(1) sends each twice. For one Interrupt in a process. With `patience`, the signal is
  /// obeyed after so long, whatever the process is doing. It is obeyed within seconds in any case while the
  /// process waits for another's lock.
  void on_stop_signals(std::chrono::seconds patience = {});

  /// The signal that has come, or 0.
  static int stop_signal();
  /// If one has come, ends the process as it would have, so that a calling shell stops too.
  static void obey_stop_signal();

 private:
  Descriptor epoll_;
};

}  // namespace klog
