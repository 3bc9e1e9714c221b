#include "libklog/net/client/client_security.h"

#include <algorithm>
#include <array>

#include "libklog/base/error.h"
#include "libklog/base/text.h"

namespace klog {
namespace {

constexpr auto known_names = std::to_array<std::string_view>(
    {"curve.key.location", "curve.server.key.location", "enable.ssl.certificate.verification",
     "sasl.mechanism", "sasl.mechanisms", "sasl.password", "sasl.username", "security.protocol",
     "ssl.ca.location", "ssl.certificate.location", "ssl.endpoint.identification.algorithm",
     "ssl.key.location", "ssl.key.password"});

class Settings {
 public:
  explicit Settings(const Properties& given) : given_(given) {}

  std::string get(std::string_view name, std::string_view otherwise = "") const {
    const auto found = given_.find(name);
    return found != given_.end() ? found->second : std::string(otherwise);
  }

  std::string need(std::string_view name, std::string_view purpose) const {
    if (get(name).empty()) fail(ErrorCode::invalid_argument, "{} needs {}", purpose, name);
    return get(name);
  }

  /// The first is the default.
  std::string choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
    std::string value = to_lower(get(name, *choices.begin()));
    if (std::ranges::count(choices, value) == 0)
      fail(ErrorCode::invalid_argument, "{} must be one of {}", name, fmt::join(choices, ", "));
    return value;
  }

  void refuse_any(std::string_view prefix, std::string_view reason) const {
    for (const auto& [name, value] : given_) {
      if (name.starts_with(prefix)) fail(ErrorCode::invalid_argument, "{} {}", name, reason);
    }
  }

 private:
  const Properties& given_;
};

TlsContext load_tls(const Settings& settings) {
  if (!settings.get("ssl.key.location").empty())
    settings.need("ssl.certificate.location", "ssl.key.location");
  const bool verifies = settings.choice("enable.ssl.certificate.verification", {"true", "false"}) == "true";
  return {TlsContext::Side::client,
          {settings.get("ssl.certificate.location"), settings.get("ssl.key.location"),
           settings.get("ssl.key.password"), settings.get("ssl.ca.location"),
           verifies ? TlsSettings::PeerCheck::required : TlsSettings::PeerCheck::none,
           settings.choice("ssl.endpoint.identification.algorithm", {"https", "none"}) == "https"}};
}

ClientSecurity::Login load_login(const Settings& settings, bool has_tls) {
  const SaslMechanism mechanism =
      parse_sasl_mechanism(settings.get("sasl.mechanism", settings.get("sasl.mechanisms", "SCRAM-SHA-512")));
  if (mechanism == SaslMechanism::plain && !has_tls)
    fail(ErrorCode::invalid_argument,
         "PLAIN sends the password as it is, so it needs security.protocol=SASL_SSL");
  return {mechanism, settings.need("sasl.username", "SASL"), settings.need("sasl.password", "SASL")};
}

}  // namespace

std::span<const std::string_view> ClientSecurity::names() { return known_names; }

ClientSecurity ClientSecurity::load(const Properties& given, Transport transport) {
  const Settings settings(given);
  const std::string protocol =
      settings.choice("security.protocol", {"plaintext", "ssl", "sasl_plaintext", "sasl_ssl"});
  const bool has_tls = protocol.ends_with("ssl");
  const bool has_sasl = protocol.starts_with("sasl");
  if (!has_tls) settings.refuse_any("ssl.", "needs security.protocol=SSL or SASL_SSL");
  if (!has_sasl) settings.refuse_any("sasl.", "needs security.protocol=SASL_SSL or SASL_PLAINTEXT");

  // One file may hold the settings for both transports.
  ClientSecurity security;
  if (transport == Transport::kafka) {
    if (protocol == "plaintext") settings.refuse_any("curve.", "is for tcp:// and ipc://, not for kafka://");
    if (has_sasl) security.login = load_login(settings, has_tls);
    if (has_tls) security.tls = load_tls(settings);
  } else if (given.contains("curve.key.location") || given.contains("curve.server.key.location")) {
    const std::string server_keys = settings.need("curve.server.key.location", "CURVE");
    security.curve = CurveKeyPair::load(settings.need("curve.key.location", "CURVE"));
    security.server_keys = load_public_keys(server_keys);
  } else if (protocol != "plaintext") {
    settings.refuse_any("security.protocol", "is for kafka://; tcp:// and ipc:// need curve.key.location");
  }
  return security;
}

}  // namespace klog
