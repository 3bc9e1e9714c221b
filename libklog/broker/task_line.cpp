#include "libklog/broker/task_line.h"

#include <exception>
#include <utility>

namespace klog {

void TaskLine::run(Task task) {
  std::unique_lock guard(mutex_);
  tasks_.push_back(std::move(task));
  if (tasks_.size() > 1) return;
  std::exception_ptr failure;
  for (; !tasks_.empty(); tasks_.pop_front()) {
    Task next = std::move(tasks_.front());
    guard.unlock();
    try {
      std::exchange(next, nullptr)();
    } catch (const std::exception&) {
      if (!failure) failure = std::current_exception();
    }
    guard.lock();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace klog
