#include "libklog/net/server/session.h"

#include <array>

#include "libklog/net/server/connection_meter.h"
#include "libklog/net/server/peer_limits.h"
#include "libklog/net/server/sasl_login.h"

namespace klog {
namespace {

constexpr size_t max_requests_in_flight = 16;
/// A transport's timer keeps its session alive, so a long throttle is waited out in steps.
constexpr Duration longest_reading_wait{1000};

}  // namespace

class Session::SessionExchange final : public Exchange {
 public:
  SessionExchange(Session& session, uint64_t number, Message request)
      : context_(session.context_),
        session_(session.weak_from_this()),
        shared_(session.shared_),
        number_(number),
        request_(std::move(request)),
        expects_more_(session.replies_.size() + 1 < std::min(session.depth_.peak(), max_requests_in_flight)) {
  }

  ~SessionExchange() override {
    if (!has_outcome_) tell([](Session& session) { session.close(); });
  }

  const Peer& peer() const override { return shared_->peer; }
  ByteBuffer& request() override { return request_.bytes; }
  bool is_abandoned() const override { return shared_->is_closed; }
  bool is_congested() const override { return context_.outgoing.is_spent(); }
  bool expects_more() const override { return expects_more_; }

  void let_next_begin() override {
    request_ = {};
    tell([number = number_](Session& session) { session.let_next_begin(number); });
  }

  void throttle(Deadline until) override {
    tell([until](Session& session) { session.throttled_until_ = std::max(session.throttled_until_, until); });
  }

  void reply(ByteBuffer message, std::vector<Splice> splices) override {
    has_outcome_ = true;
    MemoryBudget::Share share(context_.outgoing, static_cast<int64_t>(message.size()));
    const bool is_to_leave = !message.empty();
    tell([number = number_, reply = std::make_shared<Message>(Message{std::move(message), std::move(share),
                                                                      is_to_leave, std::move(splices)})](
             Session& session) { session.finish(number, std::move(*reply)); });
  }

  /// Completes a request that is part of a login. Unlike in reply(), an empty reply is sent.
  void conclude(SaslLogin::Step its_step) {
    has_outcome_ = true;
    if (its_step.failure) ++connection_meter().failed_logins;
    tell([number = number_, step = std::make_shared<SaslLogin::Step>(std::move(its_step))](Session& session) {
      if (step->user) {
        session.identify(*step->user, Peer::Proof::password, step->stored_key);
        session.login_.reset();
      }
      session.refusal_ = step->failure;
      session.finish(number, step->reply ? Message{std::move(*step->reply), {}, true} : Message());
    });
  }

 private:
  template <typename News>
  void tell(News news) const {
    context_.post([weak = session_, news = std::move(news)] {
      if (const auto session = weak.lock(); session && !session->is_closed()) news(*session);
    });
  }

  ServerContext& context_;
  std::weak_ptr<Session> session_;
  std::shared_ptr<Shared> shared_;
  uint64_t number_;
  Message request_;
  bool expects_more_;
  bool has_outcome_ = false;
};

Session::Session(ServerContext& context, Peer peer)
    : context_(context), shared_(std::make_shared<Shared>(std::move(peer))) {}

void Session::close() {
  if (shared_->is_closed.exchange(true)) return;
  waiting_.clear();
  disconnect();
  replies_.resize(is_transmitting_ ? 1 : 0);  // The transport may still point into the first reply.
}

void Session::close(std::string_view reason) {
  if (!is_closed()) {
    context_.log(Notice::caused_by_peer(
        "closed a connection", fmt::format("closed a connection from {}: {}", shared_->peer.host, reason)));
  }
  close();
}

void Session::demand_login() {
  login_ = std::make_shared<SaslLogin>(context_.security.mechanisms, *context_.credentials);
}

void Session::identify(std::string user, Peer::Proof proof, std::string key) {
  // A copy, since the thread that has answered the last request may still be reading the old one.
  const auto identified = std::make_shared<Shared>(peer());
  identified->peer.user = std::move(user);
  identified->peer.proof = proof;
  identified->peer.key = std::move(key);
  identified->is_closed = is_closed();
  shared_ = identified;
}

void Session::sweep() {
  const Duration patience = context_.security.login_timeout;
  if (is_stranger() && std::chrono::floor<Duration>(steady_now() - opened_) > patience)
    return close(fmt::format("it has not logged in within {}", format_duration(patience)));
  const auto stalled = steady_now() - last_progress_;
  const bool is_in_the_way =
      (is_transmitting_ && sending_.is_slow() && context_.outgoing.is_spent()) ||
      (is_amid_large_request() && receiving_.is_slow() && context_.incoming.is_spent());
  if (is_in_the_way) return close("it is too slow while others wait for memory");
  if ((is_at_rest() || is_transmitting_) && std::chrono::floor<Duration>(stalled) > context_.limits.max_idle)
    close();
}

int64_t Session::bytes_waiting() const {
  size_t bytes = 0;
  for (const Message& request : waiting_) bytes += request.bytes.size();
  return static_cast<int64_t>(bytes);
}

Duration Session::wait_before_reading(bool is_large) const {
  if (const Deadline now = steady_now(); now < throttled_until_)
    return std::min(std::chrono::ceil<Duration>(throttled_until_ - now), longest_reading_wait);
  return is_large && context_.incoming.is_spent() ? peer_limits::budget_retry_interval : Duration(0);
}

void Session::receive(Message request) {
  waiting_.push_back(std::move(request));
  depth_.note_arrival(waiting_.size() + replies_.size());
  advance();
}

void Session::begin(std::shared_ptr<SessionExchange> exchange) {
  if (!login_ || login_->lets_through(exchange->request().view()))
    return context_.handler(std::move(exchange));
  context_.post_login([login = login_, exchange = std::move(exchange)] {
    if (!exchange->is_abandoned()) exchange->conclude(login->take(exchange->request().view()));
  });
}

void Session::let_next_begin(uint64_t number) {
  if (number + 1 == first_reply_ + replies_.size()) may_begin_ = true;
  advance();
}

void Session::finish(uint64_t number, Message reply) {
  replies_.at(number - first_reply_) = std::move(reply);
  if (replies_.size() == 1) return let_next_begin(number);
  // One sync completes many requests. Their replies are in the loop's mailbox by now, and can leave together.
  if (number + 1 == first_reply_ + replies_.size()) may_begin_ = true;
  if (std::exchange(is_advance_posted_, true)) return;
  context_.post([weak = weak_from_this()] {
    const auto session = weak.lock();
    if (!session || session->is_closed()) return;
    session->is_advance_posted_ = false;
    session->advance();
  });
}

void Session::transmitted() {
  is_transmitting_ = false;
  replies_.front()->is_to_leave = false;
  note_progress();
  if (!is_closed()) advance();
}

/// Returns false if the first reply has yet to leave.
bool Session::transmit_ready_replies() {
  std::array<Bytes, max_requests_in_flight> ready;
  size_t count = 0;
  for (const std::optional<Message>& reply : replies_) {
    if (!reply || !reply->is_to_leave || !reply->splices.empty()) break;
    ready.at(count++) = reply->bytes.view();
  }
  const size_t sent = count == 0 ? 0 : transmit_at_once(std::span(ready).first(count));
  for (size_t i = 0; i < sent; ++i) replies_[i]->is_to_leave = false;
  return sent > 0;
}

void Session::advance() {
  while (!is_transmitting_ && !replies_.empty() && replies_.front()) {
    note_progress();
    if (!replies_.front()->is_to_leave) {
      replies_.pop_front();
      ++first_reply_;
    } else if (!transmit_ready_replies()) {
      is_transmitting_ = true;
      sending_.begin(leaving().whole_size());
      transmit(replies_.front()->bytes.view());
    }
  }
  if (refusal_) return replies_.empty() ? close(*refusal_) : void();
  // A peer that does not take its replies gets no new ones.
  if (may_begin_ && !is_transmitting_ && !waiting_.empty() && replies_.size() < max_requests_in_flight) {
    may_begin_ = false;
    auto exchange =
        std::make_shared<SessionExchange>(*this, first_reply_ + replies_.size(), std::move(waiting_.front()));
    waiting_.pop_front();
    replies_.emplace_back();
    begin(std::move(exchange));
  }
  if (waiting_.empty()) wants_requests();
}

}  // namespace klog
