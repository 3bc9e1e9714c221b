#pragma once

#include <deque>
#include <functional>
#include <mutex>

namespace klog {

/// Runs tasks one at a time and in order, as a mutex would, but no thread waits: whoever finds the line empty
/// also runs the tasks that others leave meanwhile.
class TaskLine {
 public:
  using Task = std::function<void()>;

  /// Once the line is empty, it throws what the first task to fail has thrown.
  void run(Task task);

 private:
  std::mutex mutex_;
  std::deque<Task> tasks_;  ///< The first is running.
};

}  // namespace klog
