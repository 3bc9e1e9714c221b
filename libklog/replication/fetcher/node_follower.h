#pragma once

#include <functional>
#include <string>

#include "libklog/client/copy_meter.h"
#include "libklog/replication/fetcher/channel.h"
#include "libklog/storage/topic/log_directory.h"

namespace klog {

struct LeaderAddress {
  std::string url;
  std::string key;           ///< The leader's public key, if it uses CURVE.
  std::string own_key_file;  ///< The key with which this node proves that it is a broker.

  auto operator<=>(const LeaderAddress&) const = default;
};

/// Any thread may call the two functions.
struct NodeOptions {
  std::function<std::unique_ptr<SourceChannel>(const LeaderAddress&)> connect;
  int interrupt = -1;
  Notify notify = ignore_notice;
};

/// Keeps a cluster's node a follower of the leaders that klog.following names, until it is interrupted.
void run_node_follower(const LogDirectory& directory, const NodeOptions& options, CopyMeter& meter);

}  // namespace klog
