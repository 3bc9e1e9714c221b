#include "libklog/net/server/server.h"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>

#include "libklog/net/server/listener.h"

namespace klog {

struct Server::Loop {
  Loop(const ServerLimits& limits, Notify log) : context{limits, std::move(log)} {
    context.post = [this](std::function<void()> task) { asio::post(io, std::move(task)); };
  }

  ListenerPlace resolve(const Endpoint& endpoint) {
    if (endpoint.transport == Transport::zmq_ipc) return {endpoint, endpoint.host};
    std::error_code error;
    const auto found =
        asio::ip::tcp::resolver(io).resolve(endpoint.host == "*" ? "0.0.0.0" : endpoint.host, "", error);
    if (error) fail(ErrorCode::not_found, "cannot listen on {}: {}", endpoint.url(), error.message());
    // Where a name has both kinds of address, more clients try IPv4.
    const auto ipv4 = std::find_if(found.begin(), found.end(),
                                   [](const auto& entry) { return entry.endpoint().address().is_v4(); });
    const asio::ip::address address = (ipv4 != found.end() ? ipv4 : found.begin())->endpoint().address();
    if (context.limits.only_loopback && !address.is_loopback()) {
      fail(ErrorCode::invalid_argument,
           "{} is beyond loopback, where anyone could read, write and delete; if that is what you want, add "
           "--insecure",
           endpoint.url());
    }
    return {endpoint, address.to_string(), address.is_unspecified()};
  }

  void sweep_every_second() {
    sweeper.expires_after(std::chrono::seconds(1));
    sweeper.async_wait([this](std::error_code) {
      for (const auto& listener : listeners) listener->sweep();
      sweep_every_second();
    });
  }

  ServerContext context;
  asio::io_context io{1};
  asio::steady_timer sweeper{io};
  std::vector<std::unique_ptr<Listener>> listeners;
};

Server::Server(const ServerLimits& limits, Notify log)
    : loop_(std::make_unique<Loop>(limits, std::move(log))) {}

Server::~Server() = default;

Endpoint Server::listen(const Endpoint& endpoint, const std::optional<Endpoint>& advertised) {
  ListenerPlace place = loop_->resolve(endpoint);
  place.advertised = advertised;
  const auto open = endpoint.transport == Transport::kafka ? listen_on_tcp : listen_on_zmq;
  return loop_->listeners.emplace_back(open(loop_->io, loop_->context, place))->bound();
}

void Server::run(RequestHandler handler, int interrupt) {
  loop_->context.handler = std::move(handler);
  asio::posix::stream_descriptor stop(loop_->io, interrupt);
  stop.async_wait(asio::posix::descriptor_base::wait_read, [this](std::error_code) { loop_->io.stop(); });
  loop_->sweep_every_second();
  loop_->io.run();
  stop.release();
}

}  // namespace klog
