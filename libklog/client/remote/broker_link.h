#pragma once

#include <deque>
#include <map>

#include "libklog/client/cluster_address.h"
#include "libklog/net/client/connection.h"
#include "libklog/protocol/framing.h"

namespace klog {

/// A connection to one broker, on which requests go out in the newest version that both sides know and are
/// answered in order. It holds requests back for as long as the server's quota asks, and while it logs in
/// again before its session ends. After a RetriableError it cannot be used again. For one thread.
class BrokerLink {
 public:
  using Connect = std::function<decltype(connect_to)>;

  /// Connects and logs in. `origin` says where the address came from, for messages.
  BrokerLink(const Endpoint& endpoint, const std::string& origin, const ClientOptions& options,
             const Connect& connect = connect_to);

  /// Sends a request. `patience` is how long the server may hold the answer back on purpose.
  template <typename Request>
  void send(Request request, Duration patience = {}) {
    submit(encode(std::move(request), patience));
  }

  /// Sends a request that gets no answer. Another request must follow, since only the wait for an answer
  /// sends requests that were held back.
  template <typename Request>
  void post(Request request) {
    submit({encode(std::move(request), {}).message});
  }

  /// Returns the answer to the oldest request, if it has come. Its Records are valid until the next answer.
  template <typename Request>
  std::optional<typename Request::Response> try_receive() {
    const auto version = take_reply();
    if (!version) return std::nullopt;
    try {
      auto response = decode_response<Request>(reply_.view(), *version);
      if constexpr (requires { response.throttle_ms; }) pause_for(Duration(response.throttle_ms));
      return response;
    } catch (const Error& error) {
      fail(ErrorCode::io, "{}: cannot read the answer to {}: {}", name_, Request::api.name, error.what());
    }
  }

  /// Sends a request and waits for its answer. No other answer may be outstanding. An interrupt is a
  /// RetriableError.
  template <typename Request>
  typename Request::Response call(Request request, Duration patience = {}, int interrupt = -1) {
    send(std::move(request), patience);
    while (true) {
      if (auto response = try_receive<Request>()) return std::move(*response);
      await_news(interrupt);
    }
  }

  bool has_unsent() const { return !held_.empty() || connection_->has_unsent(); }
  /// After try_receive() has returned nothing, adds the descriptors to wait for, and brings `deadline`
  /// forward to when the answer is overdue.
  void watch(std::vector<pollfd>& descriptors, Deadline& deadline) const;

 private:
  struct Awaited {
    int32_t id;
    int16_t version;
    Duration patience;
  };

  struct Outgoing {
    ByteBuffer message;
    std::optional<Awaited> answer = {};
  };

  template <typename Request>
  Outgoing encode(Request request, Duration patience) {
    Api api = Request::api;
    // klog's clients name their topics, which also works where those have no ids.
    if constexpr (requires { Request::first_version_by_id; })
      api.versions.last = std::min<int16_t>(api.versions.last, Request::first_version_by_id - 1);
    const int16_t version = version_for(api);
    last_id_ = last_id_ % INT32_MAX + 1;
    return {encode_request(std::move(request), version, last_id_, client_id_),
            Awaited{last_id_, version, patience}};
  }

  void log_in(const ClientSecurity::Login& login);
  void log_in_again();
  void submit(Outgoing request);
  void release_held();
  bool must_hear_answers_first() const;
  void pause_for(Duration throttle);
  /// Runs a step of the connection, and puts the link's name before the message of any error.
  template <typename Step>
  void named(Step step);
  int16_t version_for(const Api& api) const;
  void transmit(Outgoing request);
  /// Moves the next answer into reply_ if it has come, and returns its version.
  std::optional<int16_t> take_reply();
  void await_news(int interrupt) const;
  Deadline due() const;

  std::string name_;
  /// Advice on missing security settings, for the message if the server fails before its next answer.
  std::string advice_;
  std::string client_id_;
  Duration timeout_;
  std::unique_ptr<ClientConnection> connection_;
  std::map<int16_t, Versions> offered_;
  int32_t last_id_ = 0;
  std::deque<Awaited> awaited_;
  Deadline waiting_since_;  ///< Since when the oldest outstanding answer is awaited.
  ByteBuffer reply_;

  std::deque<Outgoing> held_;
  Deadline throttled_until_;
  std::optional<ClientSecurity::Login> login_;
  Deadline login_due_ = no_deadline;  ///< When to log in again, some time before the server ends the session.
};

}  // namespace klog
