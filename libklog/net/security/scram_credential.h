#pragma once

#include <string>

#include "libklog/base/types.h"
#include "libklog/net/security/sasl_mechanism.h"

// The keys of SCRAM, as RFC 5802 names them. Each mechanism here must be one of SCRAM's.

namespace klog {

// Kafka's bounds, beyond which its clients do not go.
constexpr int32_t min_scram_iterations = 4096;
constexpr int32_t max_scram_iterations = 16'384;
constexpr int32_t default_scram_iterations = 8192;

size_t digest_bytes(SaslMechanism mechanism);
std::string digest(SaslMechanism mechanism, Bytes data);
std::string hmac(SaslMechanism mechanism, Bytes key, Bytes data);
/// Its time does not tell where they differ.
bool are_equal_secrets(Bytes one, Bytes other);

/// A salt or a nonce of letters and digits, as Kafka's tools make them, out of 25 or more random bytes.
std::string spell_salt(Bytes random);
std::string new_salt();

/// Slow on purpose. Whoever has the result can log in.
std::string salt_password(SaslMechanism mechanism, Bytes password, Bytes salt, int32_t iterations);
std::string client_key_of(SaslMechanism mechanism, Bytes salted_password);

/// What a server keeps of a password. It is not enough to log in with.
struct ScramCredential {
  int32_t iterations = default_scram_iterations;
  std::string salt = {};
  std::string stored_key = {};
  std::string server_key = {};

  static ScramCredential of(SaslMechanism mechanism, Bytes salted_password, Bytes salt, int32_t iterations);

  /// As slow as salt_password().
  bool is_of(SaslMechanism mechanism, Bytes password) const;
};

}  // namespace klog
