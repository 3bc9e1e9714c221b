#pragma once

#include "libklog/net/metrics/metrics_server.h"
#include "tools/shared/cli/command.h"

namespace klog {

inline void declare_metrics(Command& command, std::optional<Endpoint>& address) {
  command.option("--metrics", "HOST:PORT",
                 "Serve /metrics for Prometheus there, over plain HTTP and to anyone.",
                 store(address, parse_metrics_address));
}

}  // namespace klog
