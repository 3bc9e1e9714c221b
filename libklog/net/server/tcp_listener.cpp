#include "libklog/net/server/acceptor.h"
#include "libklog/net/server/tcp_session.h"

namespace klog {

std::unique_ptr<Listener> listen_on_tcp(asio::io_context& io, ServerContext& context,
                                        const ListenerPlace& place) {
  return std::make_unique<Acceptor<asio::ip::tcp>>(io, context, place, 1,
                                                   std::bind_front(start_tcp_session, std::ref(context)));
}

}  // namespace klog
