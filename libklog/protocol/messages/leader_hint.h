#pragma once

#include "libklog/protocol/messages/metadata.h"

// What Produce and Fetch tell a client that has come to the wrong broker, so that it need not ask for
// metadata first (KIP-951).

namespace klog {

struct CurrentLeader {
  int32_t broker = -1;
  LeaderEpoch epoch{-1};

  void describe(Wire& wire) {
    wire(broker);
    wire(epoch);
  }
};

/// The addresses of the brokers that a response names as a CurrentLeader.
using LeaderAddresses = std::vector<MetadataResponse::Broker>;

}  // namespace klog
