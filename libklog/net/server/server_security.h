#pragma once

#include <optional>
#include <vector>

#include "libklog/base/units.h"
#include "libklog/net/endpoint.h"
#include "libklog/net/security/curve_key.h"
#include "libklog/net/security/scram_credential.h"
#include "libklog/net/security/tls_context.h"

namespace klog {

/// How a server's listeners protect their connections. All of one transport do the same.
struct ServerSecurity {
  TlsSettings tls = {};                        ///< For kafka://, if it has a certificate.
  std::vector<SaslMechanism> mechanisms = {};  ///< For kafka://. With any, each client must log in.
  std::optional<CurveKeyPair> curve = {};      ///< For ZeroMQ.
  Duration login_timeout{10'000};              ///< From the connection to the end of all handshakes.

  bool has_tls() const { return !tls.certificate.empty(); }

  /// Whether only those get in who prove who they are.
  bool authenticates(Transport transport) const {
    if (transport != Transport::kafka) return curve.has_value();
    return !mechanisms.empty() || tls.peer_check == TlsSettings::PeerCheck::required;
  }

  /// Whether any client can be somebody.
  bool tells_users_apart() const {
    return curve || !mechanisms.empty() || tls.peer_check != TlsSettings::PeerCheck::none;
  }
};

/// Whom a server knows. Any thread may ask.
class Credentials {
 public:
  virtual ~Credentials() = default;

  /// For an unknown user, one that looks as real, and that no password fits.
  virtual ScramCredential credential_of(const std::string& user, SaslMechanism mechanism) = 0;
  virtual std::optional<std::string> owner_of(const std::string& public_key) = 0;
};

}  // namespace klog
