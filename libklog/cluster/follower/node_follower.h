#pragma once

#include <functional>
#include <string>

#include "libklog/cluster/follower/channel.h"
#include "libklog/cluster/follower/copy_meter.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

struct NodeOptions {
  /// Connects to a leader at this URL. Its public CURVE key may be empty. From any thread.
  std::function<std::unique_ptr<Channel>(const std::string& url, const std::string& key)> connect;
  int interrupt = -1;
  Notify notify = ignore_notice;  ///< From any thread.
};

/// Keeps a cluster's node a follower of the leaders that klog.following names, until it is interrupted.
void run_node_follower(const LogDirectory& directory, const NodeOptions& options, CopyMeter& meter);

}  // namespace klog
