#pragma once

#include <poll.h>

#include <vector>

#include "libklog/base/waiting.h"

namespace klog {

/// As wait_readable(), for any of the events on any of the descriptors.
WaitResult wait_for_any(std::vector<pollfd> descriptors, const WaitLimit& limit);
/// The same, and the `revents` of each descriptor then tell what has happened to it.
WaitResult wait_for_events(std::vector<pollfd>& descriptors, const WaitLimit& limit);

}  // namespace klog
