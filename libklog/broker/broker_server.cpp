#include "libklog/broker/broker_server.h"

#include "libklog/base/tasks/thread_room.h"
#include "libklog/metadata/zookeeper/session.h"

namespace klog {
namespace {

/// The threads that libraries start. Some libraries abort if the system refuses one.
size_t threads_of_libraries(const BrokerConfig& config, const ServerAddresses& addresses) {
  size_t threads = config.is_in_cluster() ? zookeeper_session_threads : 0;
  for (const Endpoint& endpoint : addresses.listen)
    threads += endpoint.transport != Transport::kafka && config.security.listeners.curve ? 2 : 0;
  if (config.is_in_cluster() && config.security.listeners.curve) threads += 2;  // To reach other brokers.
  return threads + (addresses.metrics ? MetricsServer::threads : 0);
}

/// The pool gets what is left of max_threads. Throws unless all that the server needs at its start can be
/// had.
ThreadPool::Size checked_pool_size(const BrokerConfig& config, const ServerAddresses& addresses) {
  // The pool's supervisor, the watcher of directories, the reader that works ahead of a long scan, and a
  // node's PeerWatch.
  const size_t beside_pool = threads_of_libraries(config, addresses) + (config.is_in_cluster() ? 4 : 3);
  check_room_for_threads(ServerQueues::min_threads + beside_pool);
  // The main thread, the allocator's, the one for logins, the one that tells of long waits for locks, and a
  // session that is ending.
  const size_t reserved = std::min(beside_pool + 4 + zookeeper_session_threads, BrokerServer::max_threads);
  return {ServerQueues::min_threads, std::clamp(BrokerServer::max_threads - reserved,
                                                ServerQueues::min_threads, ServerQueues::max_threads)};
}

/// A broker shows that it is one by the key of its own listeners.
ConnectToPeer connecting_with(const std::optional<CurveKeyPair>& own_keys) {
  return [own_keys](const BrokerRecord& peer) {
    ClientOptions options{.client_id = "klog-serve", .connect_timeout = Duration(2000)};
    if (!peer.public_key.empty()) {
      if (!own_keys)
        fail(ErrorCode::not_permitted, "broker {} uses CURVE, and this one has no curve.key.location",
             peer.id);
      options.security = {.curve = own_keys, .server_keys = {peer.public_key}};
    }
    return BrokerLink(Endpoint::parse(peer.peer_url()), "another broker's address", options);
  };
}

}  // namespace

BrokerServer::BrokerServer(const LogDirectory& directory, const BrokerConfig& config,
                           ServerAddresses addresses, const Notify& log)
    : addresses_(std::move(addresses)),
      connect_to_peer_(connecting_with(config.security.listeners.curve)),
      threads_(checked_pool_size(config, addresses_), log),
      server_(config.server, log, config.security.listeners),
      broker_(directory, threads_, open_zookeeper_session, config, log) {}

BrokerServer::~BrokerServer() {
  metrics_.reset();
  server_.stop();
  if (network_loop_.valid()) network_loop_.wait();
  broker_.stop();
  threads_.stop();
}

std::vector<Endpoint> BrokerServer::start() {
  std::vector<Endpoint> bound;
  std::vector<Endpoint> advertised;
  std::vector<Endpoint> unused = addresses_.advertise;
  for (const Endpoint& endpoint : addresses_.listen) {
    std::optional<Endpoint> given;
    if (const auto next = std::ranges::find(unused, endpoint.transport, &Endpoint::transport);
        next != unused.end()) {
      given = *next;
      unused.erase(next);
    }
    bound.push_back(server_.listen(endpoint, given));
    advertised.push_back(given.value_or(bound.back()));
  }
  // The libraries get their threads before the pool has work, and may take all that the system allows.
  if (addresses_.metrics)
    metrics_.emplace(*addresses_.metrics, [this](MetricsPage& page) { broker_.show(page); });
  server_.authenticate_with(broker_.credentials());
  broker_.open(bound, advertised, server_.hold_lifelines(broker_.incarnation()), connect_to_peer_);
  server_.start([this](std::shared_ptr<Exchange> exchange) { broker_.take(std::move(exchange)); });
  network_loop_ = threads_.drive([this](bool may_wait) { return server_.step(may_wait); });
  return bound;
}

bool BrokerServer::await_arrival(int stop) {
  while (!broker_.await_arrival(Duration(100))) {
    if (wait_readable(stop, {steady_now()}) == WaitResult::ready) return false;
  }
  return true;
}

void BrokerServer::run_until(int stop, const std::function<void()>& tick) {
  for (Duration pause(500); wait_readable(stop, {deadline_after(pause)}) != WaitResult::ready; tick()) {
    if (network_loop_.wait_for(Duration(0)) == std::future_status::ready) return network_loop_.get();
    pause = broker_.check_directory();
  }
  broker_.leave();
}

}  // namespace klog
