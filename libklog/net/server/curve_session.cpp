#include "libklog/net/server/curve_session.h"

#include <asio/post.hpp>

#include "libklog/base/random.h"
#include "libklog/net/server/connection_meter.h"
#include "libklog/net/server/peer_limits.h"
#include "libklog/net/zmtp.h"

namespace klog {
namespace {

constexpr size_t relay_bytes = 256 * kib;
/// What encryption adds to a message.
constexpr int64_t seal_bytes = 33;
/// A frame that may be ZeroMQ's own heartbeat passes even while requests wait, unless very many do.
constexpr int64_t max_ping_bytes = 23;
constexpr size_t max_requests_before_ping = 16;

/// Bytes stay in the kernel until they have been passed on, so a stalled relay holds none. Returns nothing at
/// the end of the stream.
std::optional<Bytes> peek_at(CurveSession::Socket& socket, ByteBuffer& buffer) {
  buffer.resize(relay_bytes);
  const ssize_t count = ::recv(socket.native_handle(), buffer.data(), buffer.size(), MSG_PEEK | MSG_DONTWAIT);
  if (count > 0) return Bytes(buffer.data(), count);
  if (count < 0 && errno == EAGAIN) return "";
  return std::nullopt;
}

/// Consumes bytes that peek_at() has shown. It needs a buffer, since a Unix socket copies them in spite of
/// MSG_TRUNC.
void discard_from(CurveSession::Socket& socket, size_t count, ByteBuffer& buffer) {
  ::recv(socket.native_handle(), buffer.data(), count, MSG_TRUNC | MSG_DONTWAIT);
}

/// Returns how many of the bytes at the start of `from` have moved, or nothing if `to` is closed.
std::optional<size_t> pass_on(Bytes bytes, CurveSession::Socket& from, CurveSession::Socket& to,
                              ByteBuffer& buffer) {
  const ssize_t count = ::send(to.native_handle(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (count < 0) return errno == EAGAIN ? std::optional<size_t>(0) : std::nullopt;
  discard_from(from, count, buffer);
  return count;
}

bool is_from_this_process(asio::local::stream_protocol::socket& socket) {
  ucred other{};
  socklen_t size = sizeof other;
  return ::getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &other, &size) == 0 &&
         other.pid == ::getpid();
}

}  // namespace

CurveSession::CurveSession(ServerContext& context, Peer peer, Socket socket)
    : Session(context, std::move(peer)),
      peer_end_(std::move(socket)),
      router_end_(peer_end_.get_executor()),
      rendezvous_(peer_end_.get_executor()),
      timer_(peer_end_.get_executor()) {}

void CurveSession::start(zmq::socket_t router) {
  std::string name = "klog-relay-";
  for (const char byte : random_bytes(12)) name += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  rendezvous_ = {peer_end_.get_executor(), asio::local::stream_protocol::endpoint('\0' + name)};
  router_ = std::make_shared<ZmqRouter>(peer_end_.get_executor(), std::move(router), "ipc://@" + name);
  router_->start(std::bind_front(&CurveSession::take, this));
  ++connection_meter().open;
  connection_meter().relay_ends += descriptors - 1;
  await_router();
}

std::function<void(std::error_code)> CurveSession::then(void (CurveSession::*step)()) {
  return [this, step, keep_alive = shared_from_this()](std::error_code error) {
    if (!error && peer_end_.is_open()) (this->*step)();
  };
}

void CurveSession::soon(void (CurveSession::*step)()) {
  asio::post(timer_.get_executor(), [next = then(step)] { next({}); });
}

void CurveSession::await_router() {
  rendezvous_.async_accept([this, keep_alive = shared_from_this()](
                               std::error_code error, asio::local::stream_protocol::socket socket) {
    if (error || is_closed()) return hang_up();
    if (!is_from_this_process(socket)) return await_router();
    rendezvous_.close();
    router_end_ = std::move(socket);
    carry_out();
    if (peer_end_.is_open()) carry_in();
  });
}

void CurveSession::welcome(std::string user, std::string key) {
  identify(std::move(user), Peer::Proof::key, std::move(key));
  is_stranger_ = false;
}

void CurveSession::carry_in() {
  const std::optional<Bytes> arrived = peek_at(peer_end_, context().scratch);
  if (!arrived) {
    // The peer's last requests may want no reply, and may still be in libzmq.
    has_left_ = true;
    if (is_closed() || is_stranger_) return hang_up();
    return wants_requests();
  }
  if (is_stranger_ && context().lifelines.take(*arrived, peer_end_.native_handle())) return hang_up();
  if (is_closed()) {
    discard_from(peer_end_, arrived->size(), context().scratch);
  } else if (!arrived->empty()) {
    Bytes cleared;
    try {
      cleared = gate_.clear(*arrived, std::bind_front(&CurveSession::admit, this));
    } catch (const Error& error) {
      refuse(error.what());
      return soon(&CurveSession::carry_in);
    }
    if (cleared.empty()) {
      is_paused_ = true;
      return;
    }
    const std::optional<size_t> passed = pass_on(cleared, peer_end_, router_end_, context().scratch);
    if (!passed) return;  // carry_out() finds that out too.
    gate_.note_passed(*passed);
    note_progress();
    if (!frames_.empty() && std::cmp_less(gate_.bytes_due(), frames_.back().bytes))
      receiving().reach(frames_.back().bytes - gate_.bytes_due());
    if (*passed < cleared.size())
      return router_end_.async_wait(Socket::wait_write, then(&CurveSession::carry_in));
  }
  peer_end_.async_wait(Socket::wait_read, then(&CurveSession::carry_in));
}

bool CurveSession::admit(uint64_t announced) {
  if (is_stranger_) {
    peer_limits::check_handshake(announced, frame_bytes_);
  } else if (announced > seal_bytes) {
    peer_limits::check_request(announced - seal_bytes, context().limits);
  }
  const auto bytes = static_cast<int64_t>(announced);
  const size_t may_wait = bytes <= max_ping_bytes + seal_bytes ? max_requests_before_ping : 0;
  // CURVE hides whether a frame is a request, a PING or one of many, so all count until a request comes out.
  if (requests_waiting() > may_wait || frames_.size() >= peer_limits::max_frames_without_request)
    return false;
  const bool is_large = frame_bytes_ + bytes > peer_limits::small_request_bytes;
  if (const Duration wait = wait_before_reading(is_large); wait > Duration(0)) {
    timer_.expires_after(wait);
    timer_.async_wait(then(&CurveSession::wants_requests));
    return false;
  }
  frames_.push_back({bytes, {context().incoming, bytes}});
  frame_bytes_ += bytes;
  receiving().begin(bytes);
  return true;
}

void CurveSession::take(std::optional<Bytes> request) {
  if (!request) return refuse(zmtp::one_frame_rule);
  // Frames come out in order, so those before this request's were commands that libzmq has dealt with.
  for (bool is_found = false; !is_found && !frames_.empty(); frames_.pop_front()) {
    is_found = frames_.front().bytes == std::ssize(*request) + seal_bytes;
    frame_bytes_ -= frames_.front().bytes;
  }
  if (!is_closed()) receive({ByteBuffer(*request), {context().incoming, std::ssize(*request)}});
}

void CurveSession::wants_requests() {
  if (has_left_ && frames_.empty() && requests_waiting() == 0) {
    soon(&CurveSession::hang_up);
  } else if (std::exchange(is_paused_, false)) {
    soon(&CurveSession::carry_in);
  }
}

bool CurveSession::is_amid_large_request() const { return frame_bytes_ > peer_limits::small_request_bytes; }

void CurveSession::look_for_stall() {
  if (is_closed() || requests_waiting() > 0 || !receiving().is_slow()) return;
  if (has_left_) return hang_up();
  if (frames_.size() >= peer_limits::max_frames_without_request)
    refuse(peer_limits::describe_frames_without_request());
}

void CurveSession::transmit(Bytes reply) {
  reply_bytes_ = reply.size() + seal_bytes;
  reply_bytes_ += zmtp::message_header(reply_bytes_).size();
  reply_bytes_passed_ = 0;
  if (!router_->send(reply)) soon(&CurveSession::hang_up);
}

void CurveSession::carry_out() {
  const std::optional<Bytes> ready = peek_at(router_end_, context().scratch);
  if (!ready) return hang_up();
  const std::optional<size_t> passed =
      ready->empty() ? 0 : pass_on(*ready, router_end_, peer_end_, context().scratch);
  if (!passed) return hang_up();
  if (*passed < ready->size()) {
    peer_end_.async_wait(Socket::wait_write, then(&CurveSession::carry_out));
  } else {
    router_end_.async_wait(Socket::wait_read, then(&CurveSession::carry_out));
  }
  // A reply has left once it is out of libzmq too, so that libzmq never queues a second one.
  if (reply_bytes_passed_ >= reply_bytes_ || *passed == 0) return;
  reply_bytes_passed_ += *passed;
  sending().reach(reply_bytes_passed_);
  note_progress();
  if (reply_bytes_passed_ >= reply_bytes_) transmitted();
}

void CurveSession::refuse(std::string_view reason) {
  is_refused_ = true;
  close(reason);
}

/// Sends an empty message first, since a DEALER hides the end of its connection from its owner, who may be
/// waiting for a reply.
void CurveSession::disconnect() {
  const bool is_owed_word = !has_left_ && (is_refused_ || !is_at_rest());
  if (!is_owed_word || !router_->send("")) return hang_up();
  wants_requests();
  timer_.expires_after(peer_limits::farewell_time);
  timer_.async_wait(then(&CurveSession::hang_up));
}

void CurveSession::hang_up() {
  if (!peer_end_.is_open()) return;
  std::error_code ignored;
  peer_end_.close(ignored);
  router_end_.close(ignored);
  rendezvous_.close(ignored);
  timer_.cancel();
  --connection_meter().open;
  connection_meter().relay_ends -= descriptors - 1;
  frames_.clear();
  router_->close();
  close();
}

}  // namespace klog
