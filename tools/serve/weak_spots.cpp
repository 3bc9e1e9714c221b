#include "tools/serve/weak_spots.h"

#include "libklog/format/file_names.h"

namespace klog {
namespace {

bool is_readable_by_all(const std::filesystem::path& path) {
  using std::filesystem::perms;
  std::error_code missing;
  const auto status = std::filesystem::status(path, missing);
  return is_regular_file(status) && (status.permissions() & perms::others_read) != perms::none;
}

}  // namespace

std::string protection_of(const SecurityConfig& config, Transport transport) {
  const ServerSecurity& security = config.listeners;
  if (security.authenticates(transport))
    return transport == Transport::kafka ? std::string(config.protocol()) : "CURVE";
  if (transport != Transport::kafka || !security.has_tls()) return "no authentication";
  return security.tls.peer_check == TlsSettings::PeerCheck::none ? "SSL, no authentication"
                                                                 : "SSL, authentication optional";
}

std::vector<std::string> weak_spots(const BrokerConfig& config, const std::filesystem::path& directory) {
  const ServerSecurity& security = config.security.listeners;
  const TlsSettings& tls = security.tls;
  std::vector<std::string> spots;
  if (!tls.authorities.empty() && tls.peer_check == TlsSettings::PeerCheck::none)
    spots.emplace_back("ssl.truststore.location has no effect without ssl.client.auth");
  for (const std::string& secret :
       {config.security.curve_key_file, tls.key.empty() ? tls.certificate : tls.key,
        (directory / file_name::users).string()}) {
    if (is_readable_by_all(secret))
      spots.push_back(fmt::format("{} holds secrets, and its mode lets everybody read it", secret));
  }
  return spots;
}

}  // namespace klog
