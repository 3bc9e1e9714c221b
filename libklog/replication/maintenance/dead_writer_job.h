#pragma once

#include <string>

#include "libklog/base/tasks/job.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

/// Writes the markers of dead writers on a lone server's directory, for which the server's consumers wait.
/// Any thread may call it.
class DeadWriterJob {
 public:
  DeadWriterJob(LogDirectory directory, Executor& disk, Notify log)
      : directory_(std::move(directory)), log_(std::move(log)), job_(disk, [this] { return step(); }) {}

  /// Says that a writer may have died.
  void wake() { job_.wake(); }
  void stop() { job_.stop(); }

 private:
  Deadline step();

  const LogDirectory directory_;
  const Notify log_;
  std::string last_failure_;
  int attempts_ = 0;  ///< That have left something undone, in a row.
  Job job_;
};

}  // namespace klog
