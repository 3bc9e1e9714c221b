#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>

#include "libklog/net/server/listener.h"

namespace klog {
namespace {

using asio::ip::tcp;
using LengthPrefix = std::array<char, sizeof(int32_t)>;

/// A request up to this size is read whatever the budget says, so that heartbeats always get through.
constexpr int64_t small_request_bytes = 16 * kib;
constexpr Duration retry_interval{10};

class TcpSession final : public Session {
 public:
  TcpSession(ServerContext& context, Peer peer, tcp::socket socket)
      : Session(context, std::move(peer)), socket_(std::move(socket)), retry_(socket_.get_executor()) {}

  void wants_requests() override {
    if (std::exchange(is_reading_, true)) return;
    asio::async_read(socket_, asio::buffer(incoming_length_), then(&TcpSession::admit_request));
  }

 private:
  /// The next step after some input or output, unless that has failed.
  std::function<void(std::error_code, size_t)> then(void (TcpSession::*step)()) {
    return [this, step, keep_alive = shared_from_this()](std::error_code error, size_t) {
      error || is_closed() ? close() : (this->*step)();
    };
  }

  /// As asio::transfer_all, but it notes that the peer is alive.
  auto in_steps() {
    return [this](std::error_code error, size_t) -> size_t {
      note_progress();
      return error ? 0 : mib;
    };
  }

  void admit_request() {
    const int64_t size = load_big_endian<int32_t>(incoming_length_.data());
    if (size <= 0 || size > context().limits.max_request_bytes) {
      return close(fmt::format("it announced a request of {} bytes, and socket.request.max.bytes is {}", size,
                               context().limits.max_request_bytes));
    }
    if (size > small_request_bytes) {
      if (context().incoming.is_spent()) {
        retry_.expires_after(retry_interval);
        retry_.async_wait(
            [step = then(&TcpSession::admit_request)](std::error_code error) { step(error, 0); });
        return;
      }
      incoming_.share = {context().incoming, size};
    }
    incoming_.bytes.resize(size);
    asio::async_read(socket_, asio::buffer(incoming_.bytes.data(), size), in_steps(),
                     then(&TcpSession::take_request));
  }

  void take_request() {
    is_reading_ = false;
    receive(std::exchange(incoming_, {}));
  }

  void transmit(Bytes reply) override {
    store_big_endian(outgoing_length_.data(), static_cast<int32_t>(reply.size()));
    const std::array<asio::const_buffer, 2> parts{asio::buffer(outgoing_length_), asio::buffer(reply)};
    asio::async_write(socket_, parts, in_steps(), then(&TcpSession::transmitted));
  }

  void disconnect() override {
    std::error_code ignored;
    socket_.close(ignored);
    incoming_.share = {};
  }

  bool is_amid_large_request() const override { return incoming_.share.bytes() > 0; }

  tcp::socket socket_;
  asio::steady_timer retry_;
  bool is_reading_ = false;
  LengthPrefix incoming_length_{};
  Message incoming_;
  LengthPrefix outgoing_length_{};
};

class TcpListener final : public Listener {
 public:
  TcpListener(asio::io_context& io, ServerContext& context, ListenerPlace place)
      : context_(context), place_(std::move(place)), acceptor_(io), retry_(io) {
    try {
      acceptor_ = tcp::acceptor(
          io, {asio::ip::make_address(place_.address), static_cast<uint16_t>(place_.endpoint.port)});
    } catch (const std::system_error& error) {
      fail(ErrorCode::io, "cannot listen on {}: {}", place_.endpoint.url(), error.code().message());
    }
    place_.endpoint.port = acceptor_.local_endpoint().port();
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
      retry_.expires_after(retry_interval);
      retry_.async_wait([this](std::error_code) { accept(); });
    });
  }

  void admit(tcp::socket socket) {
    if (std::ssize(sessions_) >= context_.limits.max_connections) forget_closed();
    if (std::ssize(sessions_) >= context_.limits.max_connections) {
      return complain(fmt::format("max.connections is {}", context_.limits.max_connections));
    }
    std::error_code gone;  // The first read will find that out too.
    socket.set_option(tcp::no_delay(true), gone);
    Peer peer{socket.remote_endpoint(gone).address().to_string(),
              place_.advertised.value_or(place_.endpoint)};
    if (place_.is_any_address && !place_.advertised)
      peer.advertised.host = socket.local_endpoint(gone).address().to_string();
    sessions_.push_back(std::make_shared<TcpSession>(context_, std::move(peer), std::move(socket)));
    sessions_.back()->wants_requests();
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
  std::vector<std::shared_ptr<TcpSession>> sessions_;
  bool has_complained_ = false;
};

}  // namespace

std::unique_ptr<Listener> listen_on_tcp(asio::io_context& io, ServerContext& context,
                                        const ListenerPlace& place) {
  return std::make_unique<TcpListener>(io, context, place);
}

}  // namespace klog
