#include "libklog/net/server/zmtp_session.h"

#include <array>
#include <asio/read.hpp>
#include <asio/steady_timer.hpp>

#include "libklog/net/server/connection_meter.h"
#include "libklog/net/server/peer_limits.h"
#include "libklog/net/server/spliced_reply.h"
#include "libklog/net/zmtp.h"

namespace klog {
namespace {

constexpr size_t max_copied_reply_bytes = 1 * kib;

/// Unlike a session of kafka://, it reads on while a request waits, since a heartbeat may follow. It pauses
/// at the header of the next request.
class ZmtpSession final : public Session {
 public:
  using Socket = asio::generic::stream_protocol::socket;

  ZmtpSession(ServerContext& context, Peer peer, Socket socket)
      : Session(context, std::move(peer)), socket_(std::move(socket)), timer_(socket_.get_executor()) {
    socket_.non_blocking(true);
    ++connection_meter().open;
  }

  ~ZmtpSession() override {
    if (socket_.is_open()) --connection_meter().open;
  }

  void start() {
    write_on();
    read_ahead();
  }

  bool is_stranger() const override { return stage_ != Stage::messages; }

 private:
  enum class Stage { greeting, ready_command, messages };
  using Step = void (ZmtpSession::*)();

  auto then(Step step) {
    return [this, step, keep_alive = shared_from_this()](std::error_code error = {}) {
      if (!error && socket_.is_open()) (this->*step)();
    };
  }
  void soon(Step step) { context().post(then(step)); }

  // Reading. One read is under way at any time, unless the session is paused or the peer has left.

  /// A small request arrives in one call together with its header, and perhaps with further frames.
  void read_ahead() {
    const size_t kept = unread_.size();
    std::memmove(inbox_.data(), unread_.data(), kept);
    socket_.async_read_some(asio::buffer(inbox_) + kept, [this, kept, next = then(&ZmtpSession::read_on)](
                                                             std::error_code error, size_t count) {
      if (error) return note_end_of_input();
      unread_ = {inbox_.data(), kept + count};
      note_progress();
      next();
    });
  }

  void read_rest_of_frame(size_t present) {
    const auto in_steps = [this, present](std::error_code error, size_t done) -> size_t {
      receiving().reach(present + done);
      note_progress();
      return error ? 0 : mib;
    };
    asio::async_read(socket_, asio::buffer(frame_.bytes.data(), frame_.bytes.size()) + present, in_steps,
                     [this, next = then(&ZmtpSession::read_on)](std::error_code error, size_t) {
                       error ? note_end_of_input() : next();
                     });
  }

  void read_on() {
    try {
      while (!is_closed()) {
        if (!take_next()) return;
      }
    } catch (const Error& error) {
      is_refused_ = true;
      close(error.what());
    }
    // Until it hangs up, a closed session discards what comes, and so learns when the peer has left.
    frame_ = {};
    unread_ = {inbox_.data(), 0};
    if (socket_.is_open()) read_ahead();
  }

  /// Takes the greeting, a header or a whole frame. Returns false if the session has to wait instead.
  bool take_next() {
    if (header_) {
      take_frame(std::exchange(header_, std::nullopt)->is_command, std::exchange(frame_, {}));
      return true;
    }
    if (stage_ == Stage::greeting) return take_greeting();
    const std::optional<zmtp::Header> header = zmtp::parse_header(unread_);
    if (!header) read_ahead();
    if (!header || !admit(*header)) return false;
    header_ = header;
    frame_.bytes.resize(header->body_bytes);
    const Bytes present = unread_.substr(header->size, header->body_bytes);
    store_bytes(frame_.bytes.data(), present);
    unread_.remove_prefix(header->size + present.size());
    if (present.size() == header->body_bytes) return true;
    read_rest_of_frame(present.size());
    return false;
  }

  bool take_greeting() {
    if (context().lifelines.take(unread_, socket_.native_handle())) {
      hang_up();
      return false;
    }
    zmtp::check_greeting(unread_);
    if (unread_.size() < zmtp::greeting_bytes) {
      read_ahead();
      return false;
    }
    zmtp::check_is_plain(unread_);
    unread_.remove_prefix(zmtp::greeting_bytes);
    stage_ = Stage::ready_command;
    return true;
  }

  /// Throws if the frame breaks a limit. Returns false, and pauses the session, if the frame has to wait.
  bool admit(const zmtp::Header& header) {
    if (commands_in_a_row_ >= peer_limits::max_frames_without_request)
      fail(ErrorCode::too_large, "{}", peer_limits::describe_frames_without_request());
    if (is_stranger()) {
      peer_limits::check_handshake(header.body_bytes);
      return true;
    }
    if (header.is_command) {
      if (header.body_bytes <= peer_limits::max_handshake_bytes) return true;
      fail(ErrorCode::too_large, "it announced a command of {} bytes", header.body_bytes);
    }
    peer_limits::check_request(header.body_bytes, context().limits);
    const auto size = static_cast<int64_t>(header.body_bytes);
    const bool is_large = size > peer_limits::small_request_bytes;
    const Duration wait = wait_before_reading(is_large);
    is_paused_ = wait > Duration(0) || requests_waiting() > 0;
    if (wait > Duration(0)) {
      timer_.expires_after(wait);
      timer_.async_wait(then(&ZmtpSession::wants_requests));
    }
    if (is_paused_) return false;
    if (is_large) frame_.share = {context().incoming, size};
    receiving().begin(size);
    return true;
  }

  void take_frame(bool is_command, Message frame) {
    if (is_stranger()) {
      zmtp::check_ready(frame.bytes.view());
      stage_ = Stage::messages;
    } else if (is_command) {
      ++commands_in_a_row_;
      // A peer that does not read gets only one answer to all its heartbeats.
      if (aside_.empty()) aside_ = zmtp::answer_to(frame.bytes.view());
      write_on();
    } else {
      commands_in_a_row_ = 0;
      receive(std::move(frame));
    }
  }

  /// The peer's last request may want no reply, so the session lasts until that request has begun.
  void note_end_of_input() {
    has_left_ = true;
    frame_ = {};
    if (is_closed() || requests_waiting() == 0) hang_up();
  }

  void wants_requests() override {
    if (has_left_ && requests_waiting() == 0) return soon(&ZmtpSession::hang_up);
    if (std::exchange(is_paused_, false)) soon(&ZmtpSession::read_on);
  }

  bool is_amid_large_request() const override { return frame_.share.bytes() > 0; }

  // Writing.

  void transmit(Bytes /*reply*/) override {
    has_reply_ = true;
    write_on();
  }

  /// Small replies are copied, so that they share one call.
  size_t transmit_at_once(std::span<const Bytes> replies) override {
    if (writing_) return 0;
    size_t count = 0;
    for (; count < replies.size() && replies[count].size() <= max_copied_reply_bytes; ++count)
      aside_.append(zmtp::message_header(replies[count].size())).append(replies[count]);
    write_on();
    return count;
  }

  void write_on() {
    if (writing_ || !socket_.is_open() || (!has_reply_ && aside_.empty())) return;
    is_writing_reply_ = std::exchange(has_reply_, false);
    if (is_writing_reply_) {
      prefix_ = zmtp::message_header(leaving().whole_size());
      writing_.emplace(prefix_, leaving().bytes.view(), leaving().splices);
    } else {
      prefix_ = std::exchange(aside_, {});
      writing_.emplace(prefix_, Bytes(), std::span<const Splice>());
    }
    write_some();
  }

  void write_some() {
    const SplicedReply::Progress progress = writing_.value().send_to(socket_.native_handle());
    if (is_writing_reply_) sending().reach(writing_.value().sent());
    note_progress();
    if (progress == SplicedReply::Progress::blocked)
      return socket_.async_wait(Socket::wait_write, then(&ZmtpSession::write_some));
    if (progress == SplicedReply::Progress::failed) return soon(&ZmtpSession::hang_up);
    if (is_writing_reply_ || has_reply_ || !aside_.empty()) return soon(&ZmtpSession::finish_write);
    writing_.reset();
  }

  void finish_write() {
    writing_.reset();
    if (is_writing_reply_) transmitted();
    write_on();
  }

  // Closing.

  /// Sends an empty message first, since a DEALER hides the end of its connection from its owner, who may be
  /// waiting for a reply.
  void disconnect() override {
    if (has_left_ || is_stranger() || (!is_refused_ && is_at_rest())) return hang_up();
    aside_ += zmtp::message_header(0);
    write_on();
    wants_requests();
    timer_.expires_after(peer_limits::farewell_time);
    timer_.async_wait(then(&ZmtpSession::hang_up));
  }

  void hang_up() {
    if (!socket_.is_open()) return;
    std::error_code ignored;
    socket_.close(ignored);
    timer_.cancel();
    --connection_meter().open;
    frame_.share = {};
    close();
  }

  Socket socket_;
  asio::steady_timer timer_;
  Stage stage_ = Stage::greeting;

  std::array<char, 2 * kib> inbox_{};
  Bytes unread_{inbox_.data(), 0};      ///< The part of inbox_ that has not been taken yet.
  std::optional<zmtp::Header> header_;  ///< Set once frame_ has been admitted.
  Message frame_;
  size_t commands_in_a_row_ = 0;
  bool is_paused_ = false;
  bool is_refused_ = false;
  bool has_left_ = false;

  std::string aside_ = zmtp::opening("ROUTER");  ///< Whole frames that are to be sent next.
  bool has_reply_ = false;                       ///< The session has a reply whose writing has not begun.
  std::string prefix_;
  std::optional<SplicedReply> writing_;
  bool is_writing_reply_ = false;
};

}  // namespace

std::shared_ptr<Session> start_zmtp_session(ServerContext& context, Peer peer, ZmtpSession::Socket socket) {
  peer.takes_splices = true;
  const auto session = std::make_shared<ZmtpSession>(context, std::move(peer), std::move(socket));
  session->start();
  return session;
}

}  // namespace klog
