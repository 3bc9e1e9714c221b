#pragma once

#include "libklog/net/security/scram.h"
#include "libklog/net/server/server_security.h"
#include "libklog/protocol/framing.h"

namespace klog {

/// The server's side of one connection's login, from its first request until it has a user.
class SaslLogin {
 public:
  struct Step {
    std::optional<ByteBuffer> reply = {};
    std::optional<std::string> user = {};     ///< The login is done.
    std::string stored_key = {};              ///< Of the password that the user has given.
    std::optional<std::string> failure = {};  ///< For the log. The connection ends after the reply.
  };

  SaslLogin(std::vector<SaslMechanism> offered, Credentials& credentials)
      : offered_(std::move(offered)), credentials_(credentials) {}

  /// ApiVersions is the one request that the server's handler answers before a login.
  bool lets_through(Bytes request) const;
  /// Any other. It may take milliseconds.
  Step take(Bytes request);

 private:
  Step shake_hands(const RequestHeader& header, Bytes body);
  Step authenticate(const RequestHeader& header, Bytes body);
  /// Its reply is a bare token.
  Step take_token(Bytes token);
  Step take_plain(Bytes token);
  Step take_scram(Bytes token);

  std::vector<SaslMechanism> offered_;
  Credentials& credentials_;
  std::optional<SaslMechanism> mechanism_;
  bool has_bare_tokens_ = false;  ///< After a handshake of version 0, tokens come outside of requests.
  std::optional<ScramServer> scram_;
  std::string stored_key_;  ///< Of the credential that SCRAM's challenge came from.
};

}  // namespace klog
