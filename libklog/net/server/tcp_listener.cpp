#include <sys/resource.h>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>

#include "libklog/net/server/connection_meter.h"
#include "libklog/net/server/listener.h"
#include "libklog/net/server/tcp_session.h"

namespace klog {
namespace {

using asio::ip::tcp;

constexpr Duration accept_retry_interval{10};

/// Connections must leave descriptors for the log: six sixteenths go to the partitions that a broker keeps
/// open for writing, at most 2048 of them, and one more to reads.
int64_t connections_that_fit_the_file_limit() {
  constexpr int64_t files_for_all_else = 32;
  constexpr int64_t max_partitions = 2048;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const int64_t files =
      static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, INT32_MAX)) - files_for_all_else;
  return std::max<int64_t>(files - 7 * std::min(files / 16, max_partitions), 1);
}

class TcpListener final : public Listener {
 public:
  TcpListener(asio::io_context& io, ServerContext& context, ListenerPlace place)
      : context_(context), place_(std::move(place)), acceptor_(io), retry_(io) {
    try {
      acceptor_ = tcp::acceptor(
          io, {asio::ip::make_address(place_.address), static_cast<uint16_t>(place_.endpoint.port)});
    } catch (const std::system_error& error) {
      fail(ErrorCode::io, "cannot listen on {}: {}; choose another address with --listen",
           place_.endpoint.url(), error.code().message());
    }
    place_.endpoint.port = acceptor_.local_endpoint().port();
    if (room_ < context.limits.max_connections) context.log(lack_of_files());
    accept();
  }

  Endpoint bound() const override { return place_.endpoint; }

  void sweep() override {
    for (const auto& session : sessions_) session->sweep();
    forget_closed();
    has_complained_ = false;
  }

 private:
  void accept() {
    acceptor_.async_accept([this](std::error_code error, tcp::socket socket) {
      if (!error) {
        admit(std::move(socket));
        return accept();
      }
      complain(error.message());  // Out of descriptors, most likely: trying again at once would only spin.
      retry_.expires_after(accept_retry_interval);
      retry_.async_wait([this](std::error_code) { accept(); });
    });
  }

  std::string lack_of_files() const { return fmt::format("ulimit -n leaves room for {} connections", room_); }

  /// Why there can be no further connection.
  std::optional<std::string> obstacle() {
    if (connection_meter().open >= room_) return lack_of_files();
    if (std::ssize(sessions_) >= context_.limits.max_connections) forget_closed();
    if (std::ssize(sessions_) < context_.limits.max_connections) return std::nullopt;
    return fmt::format("max.connections is {}", context_.limits.max_connections);
  }

  /// Or silent connections could keep out those who would log in.
  bool close_oldest_stranger() {
    forget_closed();
    const auto oldest = std::ranges::find_if(sessions_, &Session::is_stranger);
    if (oldest == sessions_.end()) return false;
    (*oldest)->close("it has not logged in, and a newer one needs its place");
    return true;
  }

  void admit(tcp::socket socket) {
    if (const auto reason = obstacle(); reason && !close_oldest_stranger()) return complain(*reason);
    std::error_code gone;  // The first read will find that out too.
    socket.set_option(tcp::no_delay(true), gone);
    Peer peer{socket.remote_endpoint(gone).address().to_string(),
              place_.advertised.value_or(place_.endpoint)};
    if (place_.is_any_address && !place_.advertised)
      peer.advertised.host = socket.local_endpoint(gone).address().to_string();
    try {
      sessions_.push_back(start_tcp_session(context_, std::move(peer), std::move(socket)));
    } catch (const Error& error) {
      complain(error.what());
    }
  }

  void forget_closed() {
    std::erase_if(sessions_, [](const auto& session) { return session->is_closed(); });
  }

  void complain(std::string_view reason) {
    if (!std::exchange(has_complained_, true))
      context_.log(fmt::format("{} takes no more connections: {}", place_.endpoint.url(), reason));
  }

  ServerContext& context_;
  ListenerPlace place_;
  tcp::acceptor acceptor_;
  asio::steady_timer retry_;
  std::vector<std::shared_ptr<Session>> sessions_;
  const int64_t room_ = connections_that_fit_the_file_limit();  ///< For all listeners together.
  bool has_complained_ = false;
};

}  // namespace

std::unique_ptr<Listener> listen_on_tcp(asio::io_context& io, ServerContext& context,
                                        const ListenerPlace& place) {
  return std::make_unique<TcpListener>(io, context, place);
}

}  // namespace klog
