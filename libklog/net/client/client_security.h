#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "libklog/format/properties.h"
#include "libklog/net/endpoint.h"
#include "libklog/net/security/curve_key.h"
#include "libklog/net/security/sasl_mechanism.h"
#include "libklog/net/security/tls_context.h"

namespace klog {

/// How a client protects its connections, and who it is. By default, in no way and nobody.
struct ClientSecurity {
  struct Login {
    SaslMechanism mechanism;
    std::string user;
    std::string password;
  };

  // For kafka://.
  std::optional<TlsContext> tls = {};
  std::optional<Login> login = {};
  // For ZeroMQ.
  std::optional<CurveKeyPair> curve = {};
  std::vector<std::string> server_keys = {};  ///< A server must have one of them.

  /// The names of librdkafka and of Java's client, and curve.* beside them.
  static std::span<const std::string_view> names();

  /// Reads the files that the `given` settings name for `transport`. Settings that contradict each other, or
  /// would be left without effect on a connection in plain text, are an ErrorCode::invalid_argument.
  static ClientSecurity load(const Properties& given, Transport transport);
};

}  // namespace klog
