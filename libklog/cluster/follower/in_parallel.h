#pragma once

#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "libklog/base/error.h"

namespace klog {

/// So many syncs at a time keep a disk busy, and share its journal's commits.
constexpr size_t disk_threads = 8;

/// The Error that `action` throws, for another thread to deal with; or null.
template <typename Action>
std::exception_ptr failure_of(Action action) {
  try {
    action();
    return nullptr;
  } catch (const Error&) {
    return std::current_exception();
  }
}

/// Calls `work`, which does not throw, with each of `items`, on this thread and a few more.
template <typename Item, typename Work>
void in_parallel(const std::vector<Item>& items, Work work) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t index = next++; index < items.size(); index = next++) work(items[index]);
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(items.size(), disk_threads)) helpers.emplace_back(take_turns);
  take_turns();
}

}  // namespace klog
