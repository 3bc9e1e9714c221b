#pragma once

#include <memory>

#include "libklog/net/exchange.h"

namespace klog {

class Broker;

/// Decodes a request, screens it and runs its handler. One that is malformed or unknown closes its
/// connection.
void route(Broker& broker, const std::shared_ptr<Exchange>& exchange);

}  // namespace klog
