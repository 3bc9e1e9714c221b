#include "libklog/net/security/tls_context.h"

#include <openssl/ssl.h>

#include "libklog/base/error.h"
#include "libklog/base/units.h"
#include "libklog/net/security/openssl.h"
#include "libklog/storage/fs/whole_files.h"

namespace klog {
namespace {

/// False also if it cannot be read, or only once.
bool lacks(const std::string& path, std::string_view text) {
  std::error_code missing;
  std::optional<std::string> content;
  if (std::filesystem::is_regular_file(path, missing))
    succeeds([&] { content = read_whole_file(real_file_system(), path, OpenMode::read_through_link); });
  return content && content->find(text) == std::string::npos;
}

/// OpenSSL's own words for the usual mistakes are "no start line" and "unsupported".
void check_loaded(int outcome, std::string_view what, const std::string& path, bool is_key = false) {
  if (outcome == 1) return;
  std::string reason = take_openssl_error();
  if (lacks(path, "-----BEGIN ")) {
    reason = "it is not PEM, which is text in ASCII; openssl pkcs12 -nodes converts a PKCS#12 store";
  } else if (is_key && lacks(path, "PRIVATE KEY-----")) {
    reason = "there is no key in it; set ssl.key.location to the key's file";
  }
  fail(ErrorCode::bad_input, "cannot load {} in PEM from {}: {}", what, path, reason);
}

/// Without this, OpenSSL would ask on the terminal.
int give_password(char* into, int room, int /*for_writing*/, void* password) {
  return password == nullptr ? 0 : static_cast<int>(static_cast<std::string*>(password)->copy(into, room));
}

int verify_mode(TlsSettings::PeerCheck check) {
  if (check == TlsSettings::PeerCheck::none) return SSL_VERIFY_NONE;
  return SSL_VERIFY_PEER | (check == TlsSettings::PeerCheck::required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0);
}

}  // namespace

TlsContext::TlsContext(Side side, const TlsSettings& settings)
    : side_(side),
      checks_host_name_(settings.checks_host_name),
      handle_(LIBSSL(SSL_CTX_new)(LIBSSL(TLS_method)()), LIBSSL(SSL_CTX_free)) {
  if (!handle_) fail(ErrorCode::io, "cannot set up TLS: {}", take_openssl_error());
  const auto control = [&](int command, int64_t value) {
    return LIBSSL(SSL_CTX_ctrl)(handle(), command, value, nullptr);
  };
  // The system may ask for a later one.
  if (control(SSL_CTRL_GET_MIN_PROTO_VERSION, 0) < TLS1_2_VERSION)
    control(SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION);
  // No session is resumed, so each connection is checked against today's authorities.
  control(SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF);
  LIBSSL(SSL_CTX_set_num_tickets)(handle(), 0);
  LIBSSL(SSL_CTX_set_options)(handle(), SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  // Several records a system call, in a buffer that an idle connection gives back.
  control(SSL_CTRL_SET_READ_AHEAD, 1);
  control(SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS);
  LIBSSL(SSL_CTX_set_default_read_buffer_len)(handle(), 64 * kib);

  if (!settings.certificate.empty()) load_identity(settings);
  if (settings.peer_check != TlsSettings::PeerCheck::none) load_authorities(settings);
  LIBSSL(SSL_CTX_set_verify)(handle(), verify_mode(settings.peer_check), nullptr);
}

void TlsContext::load_identity(const TlsSettings& settings) const {
  const std::string& key = settings.key.empty() ? settings.certificate : settings.key;
  std::string password = settings.key_password;
  LIBSSL(SSL_CTX_set_default_passwd_cb)(handle(), give_password);
  check_loaded(LIBSSL(SSL_CTX_use_certificate_chain_file)(handle(), settings.certificate.c_str()),
               "a certificate", settings.certificate);
  LIBSSL(SSL_CTX_set_default_passwd_cb_userdata)(handle(), &password);
  const int outcome = LIBSSL(SSL_CTX_use_PrivateKey_file)(handle(), key.c_str(), SSL_FILETYPE_PEM);
  LIBSSL(SSL_CTX_set_default_passwd_cb_userdata)(handle(), nullptr);
  check_loaded(outcome, password.empty() ? "an unencrypted key" : "a key with that ssl.key.password", key,
               /*is_key=*/true);
  check_loaded(LIBSSL(SSL_CTX_check_private_key)(handle()), "the certificate's own key", key);
}

void TlsContext::load_authorities(const TlsSettings& settings) const {
  const std::string& path = settings.authorities;
  std::error_code ignored;
  if (path.empty() && side_ == Side::client) {
    LIBSSL(SSL_CTX_set_default_verify_paths)(handle());
  } else if (std::filesystem::is_directory(path, ignored)) {
    check_loaded(LIBSSL(SSL_CTX_load_verify_dir)(handle(), path.c_str()), "authorities", path);
  } else {
    check_loaded(LIBSSL(SSL_CTX_load_verify_file)(handle(), path.c_str()), "authorities", path);
  }
}

}  // namespace klog
