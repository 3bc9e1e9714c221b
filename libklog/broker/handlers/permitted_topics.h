#pragma once

#include <optional>
#include <string>
#include <utility>

#include "libklog/broker/access/permits.h"

namespace klog {

/// Tells on which topics a request may do one operation, and asks its permits only once for each run of the
/// same topic.
class PermittedTopics {
 public:
  /// Without permits, all is allowed.
  PermittedTopics(const std::optional<Permits>& permits, AccessOperation operation)
      : permits_(permits), operation_(operation) {}

  bool contains(const std::string& topic) {
    if (!permits_) return true;
    if (!last_ || last_->first != topic)
      last_ = {topic, permits_->grant(operation_, ResourceKind::topic, topic)};
    return last_->second;
  }

 private:
  const std::optional<Permits>& permits_;
  AccessOperation operation_;
  std::optional<std::pair<std::string, bool>> last_;
};

}  // namespace klog
