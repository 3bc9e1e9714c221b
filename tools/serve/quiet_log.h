#pragma once

#include <mutex>
#include <set>
#include <string>

#include "libklog/base/waiting.h"
#include "tools/shared/cli/messages.h"

namespace klog {

/// Keeps clients that retry from flooding stderr: in each minute it says a thing once, and only so many
/// things.
class QuietLog {
 public:
  void say(const std::string& message) {
    constexpr size_t max_messages = 100;
    const std::lock_guard guard(mutex_);
    if (has_passed(minute_ends_)) {
      said_.clear();
      minute_ends_ = deadline_after(std::chrono::minutes(1));
    }
    if (said_.size() == max_messages || !said_.insert(message).second) return;
    warn(message);
    if (said_.size() == max_messages) warn("leaving out further messages for up to a minute");
  }

 private:
  std::mutex mutex_;
  std::set<std::string> said_;
  Deadline minute_ends_;
};

}  // namespace klog
