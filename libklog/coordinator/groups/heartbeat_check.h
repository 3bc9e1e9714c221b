#pragma once

#include "libklog/group/consumer/heartbeat.h"

namespace klog {

/// Throws an ApiError if a heartbeat is wrong whatever the state of its group.
void check_heartbeat(const std::string& group, const ConsumerHeartbeat& beat);

}  // namespace klog
