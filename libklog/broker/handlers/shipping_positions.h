#pragma once

#include "libklog/broker/broker.h"
#include "libklog/broker/call.h"
#include "libklog/protocol/messages/shipping_positions.h"

namespace klog {

ShippingPositionsResponse handle(Broker& broker, const Call<ShippingPositionsRequest>& call);

}  // namespace klog
