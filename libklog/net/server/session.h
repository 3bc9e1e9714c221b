#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <span>

#include "libklog/base/waiting.h"
#include "libklog/net/server/lifeline_holder.h"
#include "libklog/net/server/memory_budget.h"
#include "libklog/net/server/pace.h"
#include "libklog/net/server/pipeline_depth.h"
#include "libklog/net/server/server.h"

namespace klog {

class SaslLogin;

/// What all listeners of a server share.
struct ServerContext {
  ServerLimits limits;
  Notify log;
  ServerSecurity security;
  std::optional<TlsContext> tls = {};
  Credentials* credentials = nullptr;
  /// Runs a function on the server's thread. Any thread may call it.
  std::function<void(std::function<void()>)> post = {};
  /// Runs a function on the one thread for logins, so that no number of logins holds up clients that are
  /// logged in.
  std::function<void(std::function<void()>)> post_login = {};
  RequestHandler handler = {};
  MemoryBudget incoming{limits.max_queued_bytes};
  MemoryBudget outgoing{limits.max_queued_bytes};
  /// A buffer for bytes that pass through within one step. Only one step runs at a time, so all sessions
  /// share it.
  ByteBuffer scratch = {};
  LifelineHolder lifelines = {};
};

/// A request or a reply, with its share of a memory budget.
struct Message {
  ByteBuffer bytes = {};
  MemoryBudget::Share share = {};
  bool is_to_leave = false;  ///< For a reply: whether there is anything to send.
  std::vector<Splice> splices = {};

  size_t whole_size() const {
    size_t size = bytes.size();
    for (const Splice& splice : splices) size += splice.span.size;
    return size;
  }
};

/// One client's connection, whatever its transport. It begins the client's requests in order, and sends their
/// replies in order. Each transport derives from it. Only for the server's thread.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(ServerContext& context, Peer peer);
  virtual ~Session() { shared_->is_closed = true; }

  const Peer& peer() const { return shared_->peer; }
  bool is_closed() const { return shared_->is_closed; }
  /// Whether the client has yet to finish a handshake or a login.
  virtual bool is_stranger() const { return login_ != nullptr; }
  void close();
  /// Closes the session, and logs `reason`.
  void close(std::string_view reason);

  /// Called now and then. Closes the session if it holds memory that others need, or has been idle or without
  /// a login for too long.
  void sweep();

 protected:
  ServerContext& context() const { return context_; }

  /// Call it before the first request. Until the login is done, the handler gets only ApiVersions.
  void demand_login();
  /// Sets the peer's user, while no request is under way. For a password, `key` is SCRAM's stored key.
  void identify(std::string user, Peer::Proof proof, std::string key = {});

  /// How long the transport must wait before it asks again whether it may read a request, because the client
  /// is throttled or because there is no memory for a large one. Zero lets it read.
  Duration wait_before_reading(bool is_large) const;
  void receive(Message request);
  size_t requests_waiting() const { return waiting_.size(); }
  int64_t bytes_waiting() const;
  bool is_at_rest() const { return waiting_.empty() && replies_.empty(); }
  void note_progress() { last_progress_ = steady_now(); }
  Pace& receiving() { return receiving_; }
  Pace& sending() { return sending_; }
  /// The reply that transmit() was last given, with its splices.
  const Message& leaving() const { return *replies_.front(); }
  /// The transport calls this when the reply has been sent.
  void transmitted();

  /// Begins to send one reply. `reply` stays valid until transmitted(), which must not be called from within
  /// this function.
  virtual void transmit(Bytes reply) = 0;
  /// Sends as many of the replies as the kernel takes at once, and returns how many have left whole. The next
  /// one is offered again, here or to transmit(), so the transport must remember how much of it has left.
  virtual size_t transmit_at_once(std::span<const Bytes> /*replies*/) { return 0; }
  virtual void disconnect() = 0;
  /// Called when no request is waiting to begin any more, so that the transport may read on.
  virtual void wants_requests() {}
  virtual bool is_amid_large_request() const { return false; }

 private:
  class SessionExchange;

  /// What a request still needs to know after its session has gone.
  struct Shared {
    explicit Shared(Peer its_peer) : peer(std::move(its_peer)) {}
    Peer peer;
    std::atomic<bool> is_closed = false;
  };

  void begin(std::shared_ptr<SessionExchange> exchange);
  void let_next_begin(uint64_t number);
  void finish(uint64_t number, Message reply);
  void advance();
  bool transmit_ready_replies();

  ServerContext& context_;
  std::shared_ptr<Shared> shared_;
  std::deque<Message> waiting_;
  /// One for each request that has begun, until its reply has been sent.
  std::deque<std::optional<Message>> replies_;
  uint64_t first_reply_ = 0;  ///< The number of the request that replies_ begins with.
  std::shared_ptr<SaslLogin> login_;
  /// If set, the session closes for this reason once its replies have been sent.
  std::optional<std::string> refusal_;
  bool may_begin_ = true;
  bool is_transmitting_ = false;
  bool is_advance_posted_ = false;
  PipelineDepth depth_;
  Deadline opened_ = steady_now();
  Deadline last_progress_ = opened_;
  Deadline throttled_until_ = opened_;
  Pace receiving_;
  Pace sending_;
};

}  // namespace klog
