#include <atomic>
#include <cstring>
#include <zmq.hpp>

#include "libklog/net/client/connection.h"

namespace klog {
namespace {

zmq::context_t& shared_context() {
  static zmq::context_t context;
  return context;
}

/// A DEALER hides its connection, so a monitor tells when that begins and ends.
class ZmqConnection final : public ClientConnection {
 public:
  void connect(const Endpoint& endpoint, Deadline deadline) {
    // After a reconnection, a queued request would overtake a lost one.
    socket_.set(zmq::sockopt::reconnect_ivl, -1);
    socket_.set(zmq::sockopt::linger, 0);
    socket_.set(zmq::sockopt::maxmsgsize, max_reply_bytes);
    socket_.set(zmq::sockopt::ipv6, endpoint.host.find(':') != std::string::npos);
    attach_monitor();
    socket_.connect(endpoint.url());
    std::optional<uint16_t> event;
    while (!(event = next_event())) {
      if (wait_readable(monitor_.get(zmq::sockopt::fd), {deadline}) != WaitResult::ready)
        throw Setback("no ZeroMQ server answered in time");
    }
    if (event == ZMQ_EVENT_CLOSED) throw Setback("nothing listens there");
    if (event != ZMQ_EVENT_HANDSHAKE_SUCCEEDED)
      throw Setback("the server does not speak ZeroMQ; for Kafka's protocol, write kafka://");
  }

  /// libzmq's thread would block for ever on an event for a monitor that has gone.
  ~ZmqConnection() override { zmq_socket_monitor(socket_.handle(), nullptr, 0); }

  void send(ByteBuffer message) override {
    if (zmq_send(socket_.handle(), message.data(), message.size(), ZMQ_DONTWAIT) < 0) fail_closed();
  }

  bool has_unsent() const override { return false; }

  std::optional<ByteBuffer> receive() override {
    if (const auto message = take(socket_)) {
      if (message->empty()) fail_closed();
      return ByteBuffer(message->to_string_view());
    }
    if (next_event()) fail_closed();
    return std::nullopt;
  }

  void watch(std::vector<pollfd>& descriptors) const override {
    descriptors.push_back({socket_.get(zmq::sockopt::fd), POLLIN, 0});
    descriptors.push_back({monitor_.get(zmq::sockopt::fd), POLLIN, 0});
  }

 private:
  [[noreturn]] static void fail_closed() { throw Setback("the server closed the connection"); }

  static std::optional<zmq::message_t> take(zmq::socket_t& socket) {
    zmq::message_t message;
    while (zmq_msg_recv(message.handle(), socket.handle(), ZMQ_DONTWAIT) < 0) {
      if (errno == EAGAIN) return std::nullopt;
      if (errno != EINTR) throw Setback(zmq_strerror(errno));
    }
    return message;
  }

  void attach_monitor() {
    static std::atomic<uint64_t> monitors = 0;
    const std::string address = fmt::format("inproc://monitor-{}", ++monitors);
    const int events = ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_CLOSED | ZMQ_EVENT_DISCONNECTED;
    if (zmq_socket_monitor(socket_.handle(), address.c_str(), events) != 0) throw zmq::error_t();
    monitor_.set(zmq::sockopt::linger, 0);
    monitor_.connect(address);
  }

  std::optional<uint16_t> next_event() {
    const auto message = take(monitor_);
    if (!message) return std::nullopt;
    take(monitor_);  // The address.
    uint16_t event = 0;
    std::memcpy(&event, message->data(), sizeof event);
    return event;
  }

  zmq::socket_t monitor_{shared_context(), zmq::socket_type::pair};
  zmq::socket_t socket_{shared_context(), zmq::socket_type::dealer};
};

}  // namespace

std::unique_ptr<ClientConnection> connect_over_zmq(const Endpoint& endpoint, Deadline deadline) {
  try {
    auto connection = std::make_unique<ZmqConnection>();
    connection->connect(endpoint, deadline);
    return connection;
  } catch (const zmq::error_t& error) {
    throw Setback(error.what());
  }
}

}  // namespace klog
