#pragma once

#include <memory>

#include "libklog/storage/fs/file_system.h"

namespace klog {

/// Once the kernel's limits on inotify are used up, it says so and falls back on a timer.
std::unique_ptr<Watcher> make_inotify_watcher(const Notify& notify);

}  // namespace klog
