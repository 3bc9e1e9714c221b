#pragma once

#include <future>

#include "libklog/base/tasks/thread_pool.h"
#include "libklog/broker/broker.h"
#include "libklog/net/metrics/metrics_server.h"

namespace klog {

struct ServerAddresses {
  std::vector<Endpoint> listen = {};
  /// The addresses that clients are told. Those of a transport belong to its first listeners, in order.
  std::vector<Endpoint> advertise = {};
  std::optional<Endpoint> metrics = {};
};

/// A Broker on real threads, real sockets and ZooKeeper, as klog-serve runs it. For one thread.
class BrokerServer {
 public:
  /// With all that its libraries start, the process never has more threads.
  static constexpr size_t max_threads = 64;

  /// If the system does not grant the threads that a server needs, that is an Error.
  BrokerServer(const LogDirectory& directory, const BrokerConfig& config, ServerAddresses addresses,
               const Notify& log);
  /// Stops taking requests, finishes the work that has begun, and syncs.
  ~BrokerServer();

  /// Begins to answer requests, which a node also does while it joins. Returns the listeners' addresses, with
  /// the ports that they have got.
  std::vector<Endpoint> start();
  /// Empty if there is no such listener.
  std::string metrics_url() const { return metrics_ ? metrics_->url() : ""; }
  /// From now on, that signal makes the server read its certificates again.
  void reload_on(int signal) { server_.reload_on(signal); }

  /// Waits until the broker serves. Returns false if the descriptor `stop` has become readable first.
  bool await_arrival(int stop);
  /// Serves until `stop` is readable, and then hands over what the broker leads. It calls `tick` every few
  /// seconds, and throws why the server cannot go on.
  void run_until(int stop, const std::function<void()>& tick);

 private:
  const ServerAddresses addresses_;
  const ConnectToPeer connect_to_peer_;
  ThreadPool threads_;
  Server server_;
  Broker broker_;
  std::optional<MetricsServer> metrics_;
  std::future<void> network_loop_;
};

}  // namespace klog
