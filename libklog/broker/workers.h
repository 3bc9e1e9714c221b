#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "libklog/base/error.h"
#include "libklog/base/waiting.h"

namespace klog {

/// The threads on which the broker does whatever may block. There are few while work gets done, and more
/// whenever all of them are stuck, so that nobody waits behind another's disk or lock.
///
/// Waking a thread costs more than most requests do. So the server's loop runs here too, and the thread that
/// has read a request goes on to answer it; another takes over only if that lasts.
class Workers {
 public:
  using Task = std::function<void()>;
  using Timer = std::pair<Deadline, uint64_t>;

  /// `notify` hears of what a task has thrown.
  explicit Workers(Notify notify);
  ~Workers() { stop(); }

  void run(Task task);
  /// For a task that seldom blocks. If a worker calls, it wakes no other, but leaves the task for itself.
  void run_next(Task task);
  /// Calls `step` again and again, between the other tasks, and returns once that has returned false.
  void drive(const std::function<bool(bool may_wait)>& step);
  Timer run_at(Deadline when, Task task);
  /// Too late is harmless.
  void cancel(const Timer& timer);

  /// Finishes the tasks that are due, and drops the timers and all that comes later.
  void stop();

 private:
  struct Queued {
    Task task;
    Deadline since;
  };

  void enqueue(Task task);
  void call_for_help();
  void alert_supervisor();
  void take_step(const std::function<bool(bool)>& step, std::shared_ptr<std::promise<void>> end);
  void add_thread();
  void work();
  void supervise();

  Notify notify_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable needs_supervisor_;
  std::deque<Queued> queue_;
  std::map<Timer, Task> timers_;
  uint64_t timers_made_ = 0;
  uint64_t tasks_taken_ = 0;
  size_t threads_ = 0;
  size_t idle_ = 0;
  bool stopping_ = false;
  Deadline supervisor_wakes_ = no_deadline;
  std::thread supervisor_;
};

}  // namespace klog
