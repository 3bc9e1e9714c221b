#include "libklog/broker/workers.h"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>

namespace klog {
namespace {

using Guard = std::unique_lock<std::mutex>;

/// If tasks wait and none is taken for this long, the threads count as stuck.
constexpr Duration stuck_after{2};
/// A task that has waited this long is worth another thread.
constexpr std::chrono::microseconds overdue_after{500};
constexpr std::chrono::seconds idle_thread_life{10};
constexpr size_t stack_bytes = 512 * kib;

/// Those that the calling thread works for.
thread_local const Workers* employer = nullptr;

bool is_overdue(Deadline since) { return Deadline::clock::now() - since > overdue_after; }

size_t usual_threads() {
  static const size_t count = 2 + std::thread::hardware_concurrency();
  return count;
}

/// Under a limit on memory, their stacks count in full. They may take a quarter of it.
size_t max_threads() {
  static const size_t count = [] {
    rlimit data{};
    rlimit addresses{};
    ::getrlimit(RLIMIT_DATA, &data);
    ::getrlimit(RLIMIT_AS, &addresses);
    return std::clamp<size_t>(std::min(data.rlim_cur, addresses.rlim_cur) / 4 / stack_bytes, 8, 4096);
  }();
  return count;
}

}  // namespace

Workers::Workers(Notify notify) : notify_(std::move(notify)), supervisor_([this] { supervise(); }) {}

void Workers::run(Task task) {
  const Guard guard(mutex_);
  if (!stopping_) enqueue(std::move(task));
}

void Workers::run_next(Task task) {
  if (employer != this) return run(std::move(task));
  const Guard guard(mutex_);
  if (stopping_) return;
  queue_.push_back({std::move(task), Deadline::clock::now()});
  alert_supervisor();
}

void Workers::drive(const std::function<bool(bool)>& step) {
  auto end = std::make_shared<std::promise<void>>();
  std::future<void> ended = end->get_future();
  run([this, &step, end = std::move(end)] { take_step(step, end); });
  ended.get();
}

void Workers::take_step(const std::function<bool(bool)>& step, std::shared_ptr<std::promise<void>> end) {
  Guard guard(mutex_);
  // A task that comes later has its own thread: the one that leaves it, or one that it wakes.
  const bool may_wait = queue_.empty();
  guard.unlock();
  try {
    if (!step(may_wait)) return end->set_value();
  } catch (...) {
    return end->set_exception(std::current_exception());
  }
  run_next([this, &step, end = std::move(end)] { take_step(step, end); });
}

void Workers::enqueue(Task task) {
  queue_.push_back({std::move(task), Deadline::clock::now()});
  call_for_help();
  if (idle_ < queue_.size()) alert_supervisor();
}

void Workers::call_for_help() {
  if (idle_ > 0) has_work_.notify_one();
  if (idle_ < queue_.size() && threads_ < usual_threads()) add_thread();
}

void Workers::alert_supervisor() {
  if (supervisor_wakes_ > deadline_after(stuck_after)) needs_supervisor_.notify_all();
}

Workers::Timer Workers::run_at(Deadline when, Task task) {
  const Guard guard(mutex_);
  const Timer timer{when, ++timers_made_};
  if (!stopping_) timers_.emplace(timer, std::move(task));
  if (when < supervisor_wakes_) needs_supervisor_.notify_all();
  return timer;
}

void Workers::cancel(const Timer& timer) {
  Guard guard(mutex_);
  const auto cancelled = timers_.extract(timer);
  guard.unlock();  // What the task holds may do anything as it dies.
}

void Workers::add_thread() {
  if (threads_ >= max_threads()) return;
  const auto begin = [](void* workers) noexcept -> void* {
    static_cast<Workers*>(workers)->work();
    return nullptr;
  };
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, stack_bytes);
  ::pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  // At the system's limit, the threads that there are must do.
  if (pthread_t thread{}; ::pthread_create(&thread, &attributes, begin, this) == 0) ++threads_;
  ::pthread_attr_destroy(&attributes);
}

void Workers::work() {
  employer = this;
  Guard guard(mutex_);
  while (true) {
    ++idle_;
    has_work_.wait_for(guard, idle_thread_life, [&] { return !queue_.empty() || stopping_; });
    --idle_;
    if (queue_.empty()) break;
    Task task = std::move(queue_.front().task);
    queue_.pop_front();
    if (!queue_.empty() && is_overdue(queue_.front().since)) call_for_help();
    ++tasks_taken_;
    guard.unlock();
    try {
      std::exchange(task, nullptr)();
    } catch (const std::exception& error) {
      notify_(error.what());
    }
    guard.lock();
  }
  --threads_;
  needs_supervisor_.notify_all();
}

void Workers::supervise() {
  Guard guard(mutex_);
  Deadline next_look = no_deadline;
  uint64_t taken_at_last_look = 0;
  while (!stopping_ || threads_ > 0) {
    while (!timers_.empty() && has_passed(timers_.begin()->first.first))
      enqueue(std::move(timers_.extract(timers_.begin()).mapped()));
    if (!queue_.empty() && is_overdue(queue_.front().since)) call_for_help();
    if (next_look == no_deadline || has_passed(next_look)) {
      const bool has_moved = std::exchange(taken_at_last_look, tasks_taken_) != tasks_taken_;
      if (next_look != no_deadline && !has_moved && idle_ == 0) {
        // Doubling gets past any number of stuck tasks in a few steps.
        for (size_t more = std::min(queue_.size(), threads_ + 1); more > 0; --more) add_thread();
      }
      // While work goes on, looking in again is cheaper than being called each time.
      next_look = has_moved || !queue_.empty() ? deadline_after(stuck_after) : no_deadline;
    }
    supervisor_wakes_ = std::min(next_look, timers_.empty() ? no_deadline : timers_.begin()->first.first);
    supervisor_wakes_ == no_deadline
        ? needs_supervisor_.wait(guard)
        : static_cast<void>(needs_supervisor_.wait_until(guard, supervisor_wakes_));
  }
}

void Workers::stop() {
  Guard guard(mutex_);
  if (std::exchange(stopping_, true)) return;
  const auto dropped = std::exchange(timers_, {});
  guard.unlock();
  has_work_.notify_all();
  needs_supervisor_.notify_all();
  supervisor_.join();
}

}  // namespace klog
