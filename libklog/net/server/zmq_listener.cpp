#include <asio/io_context.hpp>
#include <asio/ip/host_name.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <map>
#include <set>
#include <zmq.hpp>

#include "libklog/net/server/key_checker.h"
#include "libklog/net/server/listener.h"
#include "libklog/storage/fs/file_system.h"

namespace klog {
namespace {

// libzmq queues this many messages for each peer and direction. At its default, one peer could pin gigabytes.
constexpr int high_water_mark = 4;
constexpr int heartbeat_ms = 10'000;
/// A ROUTER cannot stop reading from one peer, so a peer that runs further ahead than this is cut off.
constexpr size_t max_requests_waiting = 64;
constexpr int requests_per_round = 64;
/// libzmq does not tell when one full peer has room again.
constexpr Duration first_retry{1};
constexpr Duration last_retry{250};

class ZmqSession final : public Session {
 public:
  ZmqSession(ServerContext& context, Peer peer, std::function<void()> has_output)
      : Session(context, std::move(peer)), has_output_(std::move(has_output)) {}

  using Session::is_at_rest;

  void take(Bytes request) {
    if (is_closed()) return disconnect();  // Its later requests must not overtake those that were dropped.
    if (requests_waiting() >= max_requests_waiting || bytes_waiting() > context().limits.max_request_bytes) {
      return close("it sent too much without waiting for replies");
    }
    receive({ByteBuffer(request), {context().incoming, std::ssize(request)}});
  }

  /// What is to go out: a reply, or the empty message that tells a peer that it is closed.
  std::optional<Bytes> output() const { return output_; }

  void output_has_left() {
    if (!std::exchange(output_, std::nullopt)->empty()) transmitted();
  }

 private:
  void transmit(Bytes reply) override {
    output_ = reply;
    has_output_();
  }

  void disconnect() override {
    if (output_) output_has_left();
    transmit("");
  }

  std::function<void()> has_output_;
  std::optional<Bytes> output_;
};

/// A second bind would take the path from the first in silence.
std::unique_ptr<File> lock_socket_path(const Endpoint& endpoint) {
  FileSystem& fs = real_file_system();
  if (const auto existing = fs.info(endpoint.host); existing && existing->type != FileType::other) {
    fail(ErrorCode::already_exists, "cannot listen on {}: there is a file of that name", endpoint.url());
  }
  auto lock = fs.open(endpoint.host + ".lock", OpenMode::lock);
  if (!lock->try_lock(0, LockMode::exclusive)) {
    fail(ErrorCode::busy, "cannot listen on {}: process {} does already", endpoint.url(),
         lock->lock_holder(0).value_or(0));
  }
  return lock;
}

class ZmqListener final : public Listener {
 public:
  ZmqListener(asio::io_context& io, ServerContext& context, const ListenerPlace& place)
      : context_(context), bound_(place.endpoint), events_(io), key_events_(io), retry_(io) {
    if (context.security.curve) demand_keys(*context.security.curve);
    if (bound_.transport == Transport::zmq_ipc) path_lock_ = lock_socket_path(bound_);
    bind(place.address);
    advertised_ = place.advertised.value_or(bound_);
    if (place.is_any_address && !place.advertised) advertised_.host = asio::ip::host_name();
    events_.assign(socket_.get(zmq::sockopt::fd));
    await_events();
    work_soon();
  }

  ~ZmqListener() override {
    events_.release();
    key_events_.release();
    if (path_lock_) ::unlink(bound_.host.c_str());
  }

  Endpoint bound() const override { return bound_; }

  void sweep() override {
    for (const auto& [id, session] : sessions_) session->sweep();
    // Nothing tells of a peer that has left. An open session at rest holds nothing, so it is made anew when
    // needed. A closed one stays until its peer is unreachable, which sending to it again finds out.
    std::erase_if(sessions_,
                  [](const auto& entry) { return entry.second->is_at_rest() && !entry.second->is_closed(); });
    for (const auto& [id, session] : sessions_) {
      if (session->is_closed()) session->take("");
    }
  }

 private:
  void demand_keys(const CurveKeyPair& own) {
    key_checker_.emplace(zmq_, context_);
    socket_.set(zmq::sockopt::curve_server, true);
    socket_.set(zmq::sockopt::curve_secretkey, own.secret_key);
    socket_.set(zmq::sockopt::zap_domain, "klog");
    key_events_.assign(key_checker_->descriptor());
    asio::post(key_events_.get_executor(), [this] { check_keys(); });
  }

  void check_keys() {
    key_checker_->answer_all();
    key_events_.async_wait(asio::posix::descriptor_base::wait_read,
                           [this](std::error_code) { check_keys(); });
  }

  void bind(const std::string& address) {
    socket_.set(zmq::sockopt::handshake_ivl,
                static_cast<int>(std::min<int64_t>(context_.security.login_timeout.count(), INT32_MAX)));
    socket_.set(zmq::sockopt::router_mandatory, true);
    socket_.set(zmq::sockopt::sndhwm, high_water_mark);
    socket_.set(zmq::sockopt::rcvhwm, high_water_mark);
    socket_.set(zmq::sockopt::maxmsgsize, context_.limits.max_request_bytes);
    socket_.set(zmq::sockopt::heartbeat_ivl, heartbeat_ms);
    socket_.set(zmq::sockopt::heartbeat_timeout, 6 * heartbeat_ms);
    socket_.set(zmq::sockopt::backlog, SOMAXCONN);
    socket_.set(zmq::sockopt::linger, 0);
    socket_.set(zmq::sockopt::ipv6, address.find(':') != std::string::npos);
    try {
      socket_.bind(Endpoint{bound_.transport, address, bound_.port}.url());
    } catch (const zmq::error_t& error) {
      fail(ErrorCode::io, "cannot listen on {}: {}; choose another address with --listen", bound_.url(),
           error.what());
    }
    if (bound_.transport == Transport::zmq_tcp)
      bound_.port = Endpoint::parse(socket_.get(zmq::sockopt::last_endpoint)).port;
  }

  void await_events() {
    events_.async_wait(asio::posix::descriptor_base::wait_read, [this](std::error_code) {
      work();
      await_events();
    });
  }

  void work_soon() {
    if (!std::exchange(is_work_posted_, true)) asio::post(events_.get_executor(), [this] { work(); });
  }

  /// The descriptor signals only changes, and a send can swallow one, so every round ends with a look at the
  /// input.
  void work() {
    is_work_posted_ = false;
    send_all();
    for (int round = 0; round < requests_per_round && receive_one(); ++round) {
    }
    if ((socket_.get(zmq::sockopt::events) & ZMQ_POLLIN) != 0) work_soon();
  }

  bool receive_one() {
    zmq::message_t sender;
    if (!socket_.recv(sender, zmq::recv_flags::dontwait)) return false;
    zmq::message_t frame;
    int frames = 0;
    for (bool more = sender.more(); more && socket_.recv(frame, zmq::recv_flags::dontwait);
         more = frame.more())
      ++frames;

    const std::string id = sender.to_string();
    std::shared_ptr<ZmqSession>& session = sessions_[id];
    // A peer chooses its own id, and so could take that of one who has left.
    if (!session || session->peer().key != KeyChecker::key_of(frame)) session = open_session(id, frame);
    frames == 1 ? session->take(frame.to_string_view())
                : session->close("a message must be one frame, as a DEALER sends it");
    return true;
  }

  std::shared_ptr<ZmqSession> open_session(const std::string& id, zmq::message_t& first) {
    const char* host = zmq_msg_gets(first.handle(), "Peer-Address");
    Peer peer{host != nullptr ? host : "localhost", advertised_};
    peer.key = KeyChecker::key_of(first);
    const auto owner = key_checker_ ? context_.credentials->owner_of(peer.key) : std::nullopt;
    if (owner) {
      peer.user = *owner;
      peer.proof = Peer::Proof::key;
    }
    auto session = std::make_shared<ZmqSession>(context_, std::move(peer), [this, id] {
      with_output_.insert(id);
      work_soon();
    });
    if (key_checker_ && !owner) session->close("its key has been removed");
    return session;
  }

  void send_all() {
    bool has_sent = false;
    for (const std::string& id : std::exchange(with_output_, {})) {
      const auto found = sessions_.find(id);
      if (found == sessions_.end() || !found->second->output()) continue;
      if (zmq_send(socket_.handle(), id.data(), id.size(), ZMQ_SNDMORE | ZMQ_DONTWAIT) >= 0) {
        socket_.send(zmq::buffer(*found->second->output()), zmq::send_flags::dontwait);
        found->second->output_has_left();
        has_sent = true;
      } else if (errno == EHOSTUNREACH) {
        sessions_.erase(found);
      } else {
        with_output_.insert(id);
      }
    }
    if (with_output_.empty()) return;
    retry_after_ = has_sent ? first_retry : std::min(2 * retry_after_, last_retry);
    retry_.expires_after(retry_after_);
    retry_.async_wait([this](std::error_code cancelled) {
      if (!cancelled) work();
    });
  }

  ServerContext& context_;
  Endpoint bound_;
  Endpoint advertised_;
  std::unique_ptr<File> path_lock_;
  zmq::context_t zmq_;
  std::optional<KeyChecker> key_checker_;
  zmq::socket_t socket_{zmq_, zmq::socket_type::router};
  asio::posix::stream_descriptor events_;
  asio::posix::stream_descriptor key_events_;
  asio::steady_timer retry_;
  Duration retry_after_ = first_retry;
  bool is_work_posted_ = false;
  std::map<std::string, std::shared_ptr<ZmqSession>> sessions_;  ///< By routing id.
  std::set<std::string> with_output_;
};

}  // namespace

std::unique_ptr<Listener> listen_on_zmq(asio::io_context& io, ServerContext& context,
                                        const ListenerPlace& place) {
  return std::make_unique<ZmqListener>(io, context, place);
}

}  // namespace klog
