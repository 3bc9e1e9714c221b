#include "libklog/net/server/tcp_session.h"

#include <sys/socket.h>

#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>

#include "libklog/net/security/tls_stream.h"
#include "libklog/net/server/connection_meter.h"
#include "libklog/net/server/peer_limits.h"
#include "libklog/net/server/spliced_reply.h"

namespace klog {
namespace {

using asio::ip::tcp;
using LengthPrefix = std::array<char, sizeof(int32_t)>;

/// Each read asks for so much more than it needs, which brings a length together with a small request.
constexpr size_t read_ahead_bytes = 1 * kib;

class TcpSession : public Session {
 public:
  TcpSession(ServerContext& context, Peer peer, tcp::socket socket)
      : Session(context, std::move(peer)), socket_(std::move(socket)), retry_(socket_.get_executor()) {
    if (!context.security.mechanisms.empty()) demand_login();
    ++connection_meter().open;
  }

  ~TcpSession() override {
    if (!is_closed()) --connection_meter().open;
  }

  virtual void start() { wants_requests(); }

 protected:
  using Next = std::function<void(std::error_code, size_t)>;

  /// Makes the completion handler that runs `step` after some input or output, unless that has failed.
  Next then(void (TcpSession::*step)()) {
    return [this, step, keep_alive = shared_from_this()](std::error_code error, size_t) {
      error || is_closed() ? close() : (this->*step)();
    };
  }

  void wants_requests() override {
    if (!std::exchange(is_reading_, true)) read(incoming_length_, then(&TcpSession::admit_request));
  }

  // These two call `next` later, once all the bytes have moved.
  virtual void read(std::span<char> into, Next next) {
    const size_t known = std::min(into.size(), ahead_.size());
    store_bytes(into.data(), ahead_.substr(0, known));
    ahead_.remove_prefix(known);
    read_on(into, known, std::move(next));
  }
  virtual void write(Bytes length, Bytes reply, Next next) {
    const size_t sent = std::exchange(sent_of_next_, 0);
    const size_t sent_of_length = std::min(sent, length.size());
    const std::array<asio::const_buffer, 2> parts{asio::buffer(length.substr(sent_of_length)),
                                                  asio::buffer(reply.substr(sent - sent_of_length))};
    asio::async_write(socket_, parts, in_steps(sending()), std::move(next));
  }

  size_t transmit_at_once(std::span<const Bytes> replies) override {
    if (sent_of_next_ > 0) return 0;
    std::array<LengthPrefix, 16> lengths;
    std::array<iovec, 2 * lengths.size()> parts;
    replies = replies.first(std::min(replies.size(), lengths.size()));
    for (size_t i = 0; i < replies.size(); ++i) {
      store_big_endian(lengths[i].data(), static_cast<int32_t>(replies[i].size()));
      parts[2 * i] = {lengths[i].data(), lengths[i].size()};
      parts[2 * i + 1] = {const_cast<char*>(replies[i].data()), replies[i].size()};
    }
    const msghdr message = message_of(std::span(parts).first(2 * replies.size()));
    // After a failure, write() meets the error again.
    sent_of_next_ =
        std::max<ssize_t>(::sendmsg(socket_.native_handle(), &message, MSG_DONTWAIT | MSG_NOSIGNAL), 0);
    size_t whole = 0;
    for (; whole < replies.size() && sent_of_next_ >= sizeof(LengthPrefix) + replies[whole].size(); ++whole)
      sent_of_next_ -= sizeof(LengthPrefix) + replies[whole].size();
    return whole;
  }

  tcp::socket& socket() { return socket_; }

 private:
  /// As asio::transfer_all, but it notes that the peer is alive.
  struct InSteps {
    TcpSession* session;
    Pace* pace;

    size_t operator()(std::error_code error, size_t done) const {
      pace->reach(done);
      session->note_progress();
      return error ? 0 : mib;
    }
  };
  InSteps in_steps(Pace& pace) { return {this, &pace}; }

  static msghdr message_of(std::span<iovec> parts) {
    msghdr message{};
    message.msg_iov = parts.data();
    message.msg_iovlen = parts.size();
    return message;
  }

  /// Fills `into` beyond its first `done` bytes. What comes after it goes to read_ahead_.
  void read_on(std::span<char> into, size_t done, Next next) {
    if (done < into.size() && may_have_more_) {
      // Asio would tell of these bytes only after another call to the kernel.
      std::array<iovec, 2> parts{
          {{&into[done], into.size() - done}, {read_ahead_.data(), read_ahead_.size()}}};
      msghdr message = message_of(parts);
      const ssize_t count = ::recvmsg(socket_.native_handle(), &message, MSG_DONTWAIT);
      done = note_read(into, done, std::max<ssize_t>(count, 0));  // The read below meets any error again.
    }
    if (done == into.size()) return context().post([next = std::move(next)] { next({}, 0); });
    const std::array parts{asio::buffer(&into[done], into.size() - done), asio::buffer(read_ahead_)};
    socket_.async_read_some(
        parts, [this, into, done, next = std::move(next)](std::error_code error, size_t count) mutable {
          if (error || is_closed()) return next(error, 0);
          read_on(into, note_read(into, done, count), std::move(next));
        });
  }

  /// Returns how much of `into` is filled after a read of `count` bytes.
  size_t note_read(std::span<char> into, size_t done, size_t count) {
    const size_t filled = std::min(done + count, into.size());
    ahead_ = Bytes(read_ahead_.data(), done + count - filled);
    may_have_more_ = ahead_.size() == read_ahead_.size();
    receiving().reach(filled);
    if (count > 0) note_progress();
    return filled;
  }

  void admit_request() {
    constexpr int64_t start_of_tls = 0x1603;
    constexpr int64_t start_of_zeromq = -0x1000000;
    const int64_t size = load_big_endian<int32_t>(incoming_length_.data());
    if (size <= 0 || size > context().limits.max_request_bytes) {
      if (size == start_of_zeromq) return close("it speaks ZeroMQ, and this listener is kafka://");
      if (size >> 16 == start_of_tls) return close("it speaks TLS, and there is no ssl.keystore.location");
      return close(peer_limits::describe_large_request(size, context().limits));
    }
    if (is_stranger() && (login_bytes_ += size) > peer_limits::max_handshake_bytes)
      return close(peer_limits::describe_long_handshake());
    const bool is_large = size > peer_limits::small_request_bytes;
    if (const Duration wait = wait_before_reading(is_large); wait > Duration(0)) {
      retry_.expires_after(wait);
      retry_.async_wait([step = then(&TcpSession::admit_request)](std::error_code error) { step(error, 0); });
      return;
    }
    if (is_large) {
      incoming_.share = {context().incoming, size};
      receiving().begin(size);
    }
    incoming_.bytes.resize(size);
    read(incoming_.bytes.span(), then(&TcpSession::take_request));
  }

  void take_request() {
    is_reading_ = false;
    receive(std::exchange(incoming_, {}));
  }

  void transmit(Bytes reply) override {
    store_big_endian(outgoing_length_.data(), static_cast<int32_t>(leaving().whole_size()));
    const Bytes length(outgoing_length_.data(), outgoing_length_.size());
    if (leaving().splices.empty()) return write(length, reply, then(&TcpSession::transmitted));
    spliced_.emplace(length, reply, leaving().splices);
    send_spliced();
  }

  void send_spliced() {
    const SplicedReply::Progress progress = spliced_->send_to(socket_.native_handle());
    sending().reach(spliced_->sent());
    note_progress();
    if (progress == SplicedReply::Progress::blocked) {
      return socket_.async_wait(tcp::socket::wait_write, [step = then(&TcpSession::send_spliced)](
                                                             std::error_code error) { step(error, 0); });
    }
    spliced_.reset();
    const std::error_code error =
        progress == SplicedReply::Progress::done ? std::error_code() : make_error_code(std::errc::io_error);
    asio::post(socket_.get_executor(), [step = then(&TcpSession::transmitted), error] { step(error, 0); });
  }

  void disconnect() override {
    std::error_code ignored;
    socket_.close(ignored);
    --connection_meter().open;
    incoming_.share = {};
  }

  bool is_amid_large_request() const override { return incoming_.share.bytes() > 0; }

  tcp::socket socket_;
  asio::steady_timer retry_;
  bool is_reading_ = false;
  int64_t login_bytes_ = 0;
  LengthPrefix incoming_length_{};
  Message incoming_;
  std::array<char, read_ahead_bytes> read_ahead_{};
  Bytes ahead_;                 ///< The part of read_ahead_ that no read() has taken yet.
  bool may_have_more_ = false;  ///< The last read got all that it had room for.
  size_t sent_of_next_ = 0;     ///< How much of the first unsent reply, with its length, has left already.
  LengthPrefix outgoing_length_{};
  std::optional<SplicedReply> spliced_;
};

class TlsSession final : public TcpSession {
 public:
  TlsSession(ServerContext& context, Peer peer, tcp::socket its_socket)
      : TcpSession(context, std::move(peer), std::move(its_socket)),
        tls_(*context.tls, socket().native_handle()) {}

  void start() override {
    persist(
        [this]() -> Need {
          if (tls_.shake_hands()) return std::nullopt;
          return tls_.has_unsent() ? tcp::socket::wait_write : tcp::socket::wait_read;
        },
        [this, begin = then(&TlsSession::wants_requests)](std::error_code error, size_t) {
          has_shaken_hands_ = true;
          identify_by_certificate();
          begin(error, 0);
        });
  }

 private:
  /// What an attempt has to wait for, or nothing if it is done.
  using Need = std::optional<tcp::socket::wait_type>;

  void identify_by_certificate() {
    if (const auto subject = tls_.peer_subject()) return identify(*subject, Peer::Proof::certificate);
    const ServerSecurity& security = context().security;
    if (security.mechanisms.empty() && security.tls.peer_check == TlsSettings::PeerCheck::required) {
      ++connection_meter().failed_logins;
      close("its certificate has no subject, so it names no user");
    }
  }

  bool is_stranger() const override { return !has_shaken_hands_ || TcpSession::is_stranger(); }

  void read(std::span<char> into, Next next) override {
    persist(
        [this, into, size = into.size()]() mutable -> Need {
          while (!into.empty()) {
            const size_t count = tls_.read(into);
            if (count == 0) return tcp::socket::wait_read;
            note_progress();
            into = into.subspan(count);
            receiving().reach(size - into.size());
          }
          return std::nullopt;
        },
        std::move(next));
  }

  size_t transmit_at_once(std::span<const Bytes> /*replies*/) override { return 0; }

  void write(Bytes length, Bytes reply, Next next) override {
    persist(
        [this, length, reply, size = reply.size()]() mutable -> Need {
          while (tls_.flush()) {
            sending().reach(size - reply.size());
            note_progress();
            if (length.empty() && reply.empty()) return std::nullopt;
            length.remove_prefix(tls_.encrypt(length));
            reply.remove_prefix(tls_.encrypt(reply));
          }
          return tcp::socket::wait_write;
        },
        std::move(next));
  }

  /// Repeats `attempt` until it is done. `next` keeps the session alive. Both `next` and close() run in later
  /// calls, as Session expects of a transport.
  template <typename Attempt>
  void persist(Attempt attempt, Next next) {
    if (is_closed()) return;  // The descriptor may be another connection's by now.
    try {
      const Need need = attempt();
      if (!need) return asio::post(socket().get_executor(), [next = std::move(next)] { next({}, 0); });
      socket().async_wait(*need, [this, attempt, next = std::move(next)](std::error_code error) mutable {
        error ? close() : persist(attempt, std::move(next));
      });
    } catch (const Error& error) {
      if (!has_shaken_hands_ && error.code() == ErrorCode::not_permitted) ++connection_meter().failed_logins;
      asio::post(socket().get_executor(), [session = shared_from_this(), error] {
        error.code() == ErrorCode::not_permitted ? session->close(error.what()) : session->close();
      });
    }
  }

  TlsStream tls_;
  bool has_shaken_hands_ = false;
};

}  // namespace

std::shared_ptr<Session> start_tcp_session(ServerContext& context, Peer peer, tcp::socket socket) {
  peer.takes_splices = !context.tls;
  const std::shared_ptr<TcpSession> session =
      context.tls ? std::make_shared<TlsSession>(context, std::move(peer), std::move(socket))
                  : std::make_shared<TcpSession>(context, std::move(peer), std::move(socket));
  session->start();
  return session;
}

}  // namespace klog
