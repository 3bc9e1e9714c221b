#pragma once

#include <thread>

#include "libklog/broker/broker.h"
#include "libklog/net/server/server.h"

namespace klog {

/// Has a broker answer a server's requests, for as long as it lives.
class Serving {
 public:
  Serving(Server& server, Broker& broker) : server_(server) {
    server.start([&](std::shared_ptr<Exchange> exchange) { broker.take(std::move(exchange)); });
    thread_ =
        std::jthread([&] { broker.workers.drive([&](bool may_wait) { return server.step(may_wait); }); });
  }
  ~Serving() { server_.stop(); }

 private:
  Server& server_;
  std::jthread thread_;
};

}  // namespace klog
