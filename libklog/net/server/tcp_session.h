#pragma once

#include <asio/ip/tcp.hpp>

#include "libklog/net/server/session.h"

namespace klog {

/// Begins to read a new client's requests, each after its length: through TLS, if the server has that.
std::shared_ptr<Session> start_tcp_session(ServerContext& context, Peer peer, asio::ip::tcp::socket socket);

}  // namespace klog
