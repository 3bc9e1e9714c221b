#include "libklog/net/security/scram_credential.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "libklog/base/error.h"
#include "libklog/base/random.h"
#include "libklog/net/security/openssl.h"

namespace klog {
namespace {

constexpr size_t salt_bytes = 25;

const EVP_MD* hash_of(SaslMechanism mechanism) {
  return mechanism == SaslMechanism::scram_sha_256 ? LIBSSL(EVP_sha256)() : LIBSSL(EVP_sha512)();
}

const unsigned char* unsigned_data(Bytes bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
int size_of(Bytes bytes) { return static_cast<int>(bytes.size()); }

/// `compute` fills the room that it is given, and returns whether it could.
template <typename Compute>
std::string hashed(SaslMechanism mechanism, Compute compute) {
  std::string result(digest_bytes(mechanism), '\0');
  if (!compute(reinterpret_cast<unsigned char*>(result.data())))
    fail(ErrorCode::io, "cannot compute a key of {}: {}", name_of(mechanism), take_openssl_error());
  return result;
}

}  // namespace

size_t digest_bytes(SaslMechanism mechanism) { return mechanism == SaslMechanism::scram_sha_256 ? 32 : 64; }

std::string digest(SaslMechanism mechanism, Bytes data) {
  return hashed(mechanism, [&](unsigned char* into) {
    return LIBSSL(EVP_Digest)(data.data(), data.size(), into, nullptr, hash_of(mechanism), nullptr) == 1;
  });
}

std::string hmac(SaslMechanism mechanism, Bytes key, Bytes data) {
  return hashed(mechanism, [&](unsigned char* into) {
    return LIBSSL(HMAC)(hash_of(mechanism), key.data(), size_of(key), unsigned_data(data), data.size(), into,
                        nullptr) != nullptr;
  });
}

bool are_equal_secrets(Bytes one, Bytes other) {
  return one.size() == other.size() && LIBSSL(CRYPTO_memcmp)(one.data(), other.data(), one.size()) == 0;
}

std::string spell_salt(Bytes random) {
  constexpr std::string_view alphabet = "0123456789abcdefghijklmnopqrstuvwxyz";
  std::string salt(random.substr(0, salt_bytes));
  for (char& byte : salt) byte = alphabet[static_cast<unsigned char>(byte) % alphabet.size()];
  return salt;
}

std::string new_salt() { return spell_salt(random_bytes(salt_bytes)); }

std::string salt_password(SaslMechanism mechanism, Bytes password, Bytes salt, int32_t iterations) {
  return hashed(mechanism, [&](unsigned char* into) {
    return LIBSSL(PKCS5_PBKDF2_HMAC)(password.data(), size_of(password), unsigned_data(salt), size_of(salt),
                                     iterations, hash_of(mechanism),
                                     static_cast<int>(digest_bytes(mechanism)), into) == 1;
  });
}

std::string client_key_of(SaslMechanism mechanism, Bytes salted_password) {
  return hmac(mechanism, salted_password, "Client Key");
}

ScramCredential ScramCredential::of(SaslMechanism mechanism, Bytes salted_password, Bytes salt,
                                    int32_t iterations) {
  return {iterations, std::string(salt), digest(mechanism, client_key_of(mechanism, salted_password)),
          hmac(mechanism, salted_password, "Server Key")};
}

bool ScramCredential::is_of(SaslMechanism mechanism, Bytes password) const {
  const std::string salted = salt_password(mechanism, password, salt, iterations);
  return are_equal_secrets(of(mechanism, salted, salt, iterations).stored_key, stored_key);
}

}  // namespace klog
