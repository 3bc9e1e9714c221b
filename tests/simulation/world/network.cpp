#include "tests/simulation/world/network.h"

#include <deque>

#include "libklog/base/doorbell.h"
#include "libklog/base/endian.h"
#include "libklog/protocol/messages/replica_fetch.h"

namespace klog::test {

/// Both ends of one connection, and the messages between them. Its server's end does what net/server does: it
/// begins a request when the one before allows it, and sends the replies in order.
class Network::Connection : public std::enable_shared_from_this<Connection> {
 public:
  /// A missing message says that its sender has closed the connection.
  using Message = std::optional<ByteBuffer>;

  struct Slot {
    bool lets_next_begin = false;
    std::optional<ByteBuffer> reply = {};
  };

  Connection(Network& network, HostId client, HostId server)
      : network_(network),
        upstream_{client, server, &Connection::reach_server},
        downstream_{server, client, &Connection::reach_client},
        peer{fmt::format("10.0.0.{}", client), address_of(server)} {}

  void count(const std::string& event) { network_.trace_.count(event); }
  void send_request(Message message) { send(upstream_, std::move(message)); }

  void close_server_end(bool tells_client) {
    if (std::exchange(is_server_closed, true)) return;
    if (tells_client) send(downstream_, std::nullopt);
  }

  /// Sends the replies that are next in order, and begins the next request if that is allowed.
  void serve() {
    if (is_server_closed) return;
    for (; !slots_.empty() && slots_.front()->reply; slots_.pop_front()) {
      if (!slots_.front()->reply->empty()) send(downstream_, std::move(slots_.front()->reply));
    }
    if (requests_.empty() || (!slots_.empty() && !slots_.back()->lets_next_begin)) return;
    begin_request();
  }

 private:
  struct Direction {
    HostId from;
    HostId to;
    void (Connection::*arrive)(Message);
    std::deque<std::pair<Deadline, Message>> under_way = {};
    bool is_lost = false;
  };

  void send(Direction& direction, Message message) {
    if (direction.is_lost) return;
    if (message && network_.weather_.loss_odds > 0 && chance().one_in(network_.weather_.loss_odds)) {
      network_.trace_.count("lost messages");
      direction.is_lost = true;
      message.reset();
      if (chance().one_in(3)) return;  // The other end is not even told.
    }
    direction.under_way.emplace_back(steady_now() + network_.delay(), std::move(message));
    if (direction.under_way.size() == 1)
      scheduler().spawn([self = shared_from_this(), &direction] { self->carry(direction); }, nullptr);
  }

  void carry(Direction& direction) {
    for (; !direction.under_way.empty(); direction.under_way.pop_front()) {
      auto& [arrival, message] = direction.under_way.front();
      scheduler().wait_for_any({}, arrival);
      if (const auto stall = network_.stalls_.find(direction.from);
          &direction == &upstream_ && stall != network_.stalls_.end() &&
          peer.connected_at < stall->second.since && !has_passed(stall->second.until))
        scheduler().wait_for_any({}, stall->second.until);
      while (network_.cuts_.contains({direction.from, direction.to})) scheduler().wait(&network_.cuts_);
      network_.trace_.absorb(message ? message->view() : "");
      (this->*direction.arrive)(std::move(message));
    }
  }

  void reach_server(Message message) {
    if (is_server_closed) return;
    const auto listener = network_.listeners_.find(upstream_.to);
    const bool is_rejected = network_.rejections_.contains({upstream_.from, upstream_.to});
    if (!message || is_rejected || listener == network_.listeners_.end())
      return close_server_end(/*tells_client=*/true);
    if (!std::exchange(is_accepted_, true)) listener->second.connections.push_back(weak_from_this());
    requests_.push_back(std::move(*message));
    serve();
  }

  void reach_client(Message message) {
    replies.push_back(std::move(message));
    has_reply.ring();
  }

  void begin_request();

  Network& network_;
  Direction upstream_;
  Direction downstream_;
  bool is_accepted_ = false;
  std::deque<ByteBuffer> requests_;
  std::deque<std::shared_ptr<Slot>> slots_;

 public:
  const Peer peer;
  bool is_server_closed = false;
  std::deque<Message> replies;
  Doorbell has_reply;
};

class Network::ServedRequest final : public Exchange {
 public:
  ServedRequest(std::shared_ptr<Connection> connection, std::shared_ptr<Connection::Slot> slot,
                ByteBuffer request)
      : connection_(std::move(connection)), slot_(std::move(slot)), request_(std::move(request)) {}
  ~ServedRequest() override {
    if (!slot_->reply) connection_->close_server_end(/*tells_client=*/true);
  }

  const Peer& peer() const override { return connection_->peer; }
  ByteBuffer& request() override { return request_; }
  bool is_abandoned() const override { return connection_->is_server_closed; }
  bool is_congested() const override { return false; }

  void let_next_begin() override {
    slot_->lets_next_begin = true;
    connection_->serve();
  }

  void reply(ByteBuffer message, std::vector<Splice> /*splices*/) override {
    if (tells_of_lost_session(message.view())) connection_->count("lost fetch sessions");
    slot_->reply = std::move(message);
    let_next_begin();
  }

 private:
  /// A request begins with its key, and a ReplicaFetch's response has its error after the correlation id.
  bool tells_of_lost_session(Bytes response) const {
    return load_big_endian<int16_t>(request_.view().data()) == ReplicaFetchRequest::api.key &&
           KafkaError{load_big_endian<int16_t>(response.substr(sizeof(int32_t)).data())} ==
               KafkaError::fetch_session_id_not_found;
  }

  std::shared_ptr<Connection> connection_;
  std::shared_ptr<Connection::Slot> slot_;
  ByteBuffer request_;
};

void Network::Connection::begin_request() {
  auto exchange = std::make_shared<ServedRequest>(
      shared_from_this(), slots_.emplace_back(std::make_shared<Slot>()), std::move(requests_.front()));
  requests_.pop_front();
  const Listener& listener = network_.listeners_.at(upstream_.to);
  scheduler().spawn(
      [handler = listener.handler, exchange]() mutable {
        if (!exchange->is_abandoned()) handler(std::move(exchange));
      },
      listener.process);
}

class Network::ClientEnd final : public ClientConnection {
 public:
  explicit ClientEnd(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}
  ~ClientEnd() override { connection_->send_request(std::nullopt); }

  void send(ByteBuffer message) override {
    check_alive();
    connection_->send_request(std::move(message));
  }

  bool has_unsent() const override { return false; }

  std::optional<ByteBuffer> receive() override {
    check_alive();
    connection_->has_reply.silence();
    auto& replies = connection_->replies;
    if (replies.empty()) return std::nullopt;
    if (!replies.front()) throw RetriableError("the connection was closed");
    Connection::Message reply = std::move(replies.front());
    replies.pop_front();
    return reply;
  }

  void watch(std::vector<pollfd>& descriptors) const override {
    descriptors.push_back({connection_->has_reply.descriptor(), POLLIN, 0});
  }

 private:
  static void check_alive() {
    if (is_in_dead_process()) throw RetriableError("the process is dead");
  }

  std::shared_ptr<Connection> connection_;
};

void Network::listen(HostId host, std::string incarnation, RequestHandler handler) {
  listeners_.insert_or_assign(host,
                              Listener{std::move(incarnation), std::move(handler), scheduler().process()});
}

void Network::hang_up(HostId host, bool tells_peers) {
  if (tells_peers) close_lifelines(host);
  const auto listener = listeners_.extract(host);
  if (!listener) return;
  for (const auto& weak : listener.mapped().connections) {
    if (const auto connection = weak.lock()) connection->close_server_end(tells_peers);
  }
}

BrokerLink Network::connect(HostId from, HostId to) {
  const auto open = [&](const Endpoint&, const ClientSecurity&, Deadline) {
    return std::make_unique<ClientEnd>(std::make_shared<Connection>(*this, from, to));
  };
  return {address_of(to),
          "simulated",
          {.connect_timeout = Duration(400), .request_timeout = Duration(800)},
          open};
}

void Network::mend(HostId from, HostId to) {
  cuts_.erase(cuts_.find({from, to}));
  scheduler().wake(&cuts_);
}

Deadline::duration Network::delay() const {
  return std::chrono::microseconds(50) +
         chance().time_up_to(chance().one_in(4) ? weather_.longest_delay : Duration(1));
}

}  // namespace klog::test
