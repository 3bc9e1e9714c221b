#pragma once

#include "libklog/net/metrics/metrics_server.h"

namespace klog {

class Broker;

/// All of a broker's metrics: what it has counted, and how its cluster, its disk and its groups stand now.
void show_broker(Broker& broker, MetricsPage& page);

}  // namespace klog
