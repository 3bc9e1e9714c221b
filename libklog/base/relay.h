#pragma once

#include <array>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace klog {

/// A ring of slots that one thread fills and another empties, in order. The slots keep their memory.
template <typename Slot, size_t slot_count>
class Relay {
 public:
  /// The slot to fill next, once it is free; null if the relay is closed. Then call filled().
  Slot* to_fill() {
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [&] { return filled_ - emptied_ < slot_count || closed_; });
    return closed_ ? nullptr : &slots_[filled_ % slot_count];
  }
  void filled() {
    change([&] { return ++filled_ - emptied_ == 1; });
  }

  /// The oldest full slot, once there is one; null if the relay is closed and has none. Then call emptied().
  Slot* to_empty() {
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [&] { return filled_ > emptied_ || closed_; });
    return filled_ > emptied_ ? &slots_[emptied_ % slot_count] : nullptr;
  }
  /// The full slot so many places after the oldest, if there is one already.
  Slot* also_to_empty(size_t places) {
    const std::lock_guard guard(mutex_);
    return filled_ > emptied_ + places ? &slots_[(emptied_ + places) % slot_count] : nullptr;
  }
  /// Waking a thread costs about as much as a slot's work, so the filler sleeps until half of them are free.
  void emptied(size_t count = 1) {
    change([&] {
      const size_t were_full = filled_ - std::exchange(emptied_, emptied_ + count);
      return were_full > slot_count / 2 && were_full - count <= slot_count / 2;
    });
  }

  /// Either side may.
  void close() {
    change([&] { return closed_ = true; });
  }

  /// Once only one thread is left: begins again, with all slots free.
  void reopen() {
    filled_ = emptied_ = 0;
    closed_ = false;
  }

 private:
  template <typename Step>
  void change(Step step) {
    std::unique_lock guard(mutex_);
    const bool wakes = step();
    guard.unlock();
    if (wakes) changed_.notify_all();
  }

  std::array<Slot, slot_count> slots_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t filled_ = 0;
  size_t emptied_ = 0;
  bool closed_ = false;
};

}  // namespace klog
