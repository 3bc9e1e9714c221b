#include "libklog/broker/access/security_config.h"

#include <algorithm>
#include <array>
#include <map>

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/near_miss.h"
#include "libklog/base/text.h"
#include "libklog/protocol/access_rule.h"

namespace klog {
namespace {

using PeerCheck = TlsSettings::PeerCheck;
using Text = const std::string&;

void expect_pem(SecurityConfig& /*config*/, Text type) {
  if (to_lower(type) != "pem") fail(ErrorCode::invalid_argument, "klog reads only PEM");
}

void set_client_auth(SecurityConfig& config, Text value) {
  const std::map<std::string, PeerCheck> checks{
      {"none", PeerCheck::none}, {"requested", PeerCheck::if_offered}, {"required", PeerCheck::required}};
  if (!checks.contains(to_lower(value)))
    fail(ErrorCode::invalid_argument, "it is none, requested or required");
  config.listeners.tls.peer_check = checks.at(to_lower(value));
}

void set_mechanisms(SecurityConfig& config, Text names) {
  for (const std::string_view name : split(names, ','))
    config.listeners.mechanisms.push_back(parse_sasl_mechanism(trim(name)));
}

/// Between semicolons, as the subject of a certificate has commas.
void set_super_users(SecurityConfig& config, Text principals) {
  for (std::string_view user : split(principals, ';')) {
    user = trim(user);
    if (user.empty()) continue;
    if (!take_prefix(user, principal_prefix))
      fail(ErrorCode::invalid_argument, "{} is not {}NAME", quote(user), principal_prefix);
    if (user.find(principal_prefix) != std::string_view::npos)
      fail(ErrorCode::invalid_argument, "a semicolon goes between two users");
    config.super_users.emplace(user);
  }
}

void set_login_timeout(SecurityConfig& config, Text value) {
  const auto ms = parse_integer<uint32_t>(value);
  config.listeners.login_timeout = ms ? Duration(*ms) : parse_duration(value);
  if (config.listeners.login_timeout <= Duration(0)) fail(ErrorCode::invalid_argument, "it must be above 0");
}

void set_curve_key(SecurityConfig& config, Text path) {
  config.listeners.curve = CurveKeyPair::load(path);
  config.curve_key_file = std::filesystem::absolute(path);
}

struct SecuritySetting {
  std::string_view name;
  void (*set)(SecurityConfig& config, Text value);
};

constexpr auto known = std::to_array<SecuritySetting>({
    {"curve.key.location", set_curve_key},
    {"login.timeout.ms", set_login_timeout},
    {"sasl.enabled.mechanisms", set_mechanisms},
    {"ssl.client.auth", set_client_auth},
    {"ssl.key.location", [](SecurityConfig& config, Text path) { config.listeners.tls.key = path; }},
    {"ssl.key.password", [](SecurityConfig& config, Text word) { config.listeners.tls.key_password = word; }},
    {"ssl.keystore.location",
     [](SecurityConfig& config, Text path) { config.listeners.tls.certificate = path; }},
    {"ssl.keystore.type", expect_pem},
    {"ssl.truststore.location",
     [](SecurityConfig& config, Text path) { config.listeners.tls.authorities = path; }},
    {"ssl.truststore.type", expect_pem},
    {"super.users", set_super_users},
});

/// By its beginning, or by its end if the slip is in the beginning.
bool is_about_security(std::string_view name) {
  constexpr std::array starts{"ssl",
                              "tls",
                              "sasl",
                              "curve",
                              "super",
                              "authorizer.",
                              "listener.name.",
                              "login.",
                              "principal.",
                              "security.protocol",
                              "zookeeper.dig",
                              "zookeeper.set.acl",
                              "zookeeper.ssl."};
  constexpr std::array ends{".mechanisms",    ".client.auth", ".key.location",
                            "store.location", ".users",       ".digest"};
  return name != "zookeeper.digest" &&
         (std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); }) ||
          std::ranges::any_of(ends, [&](const char* end) { return name.ends_with(end); }));
}

/// Others may be ignored, but without one of these the server could be more open than was meant.
void refuse_unknown(const Properties& settings) {
  std::vector<std::string_view> names{"zookeeper.digest"};
  for (const SecuritySetting& setting : known) names.push_back(setting.name);
  for (const auto& [name, value] : settings) {
    if (!is_about_security(name)) continue;
    const auto guess = near_miss(name, names);
    fail(ErrorCode::invalid_argument, "{} is not one of klog's settings of security{}", quote(name),
         guess ? did_you_mean(guess) : "; klog cannot honour it, so remove it if you can do without");
  }
}

void check_whole(const SecurityConfig& config) {
  const ServerSecurity& security = config.listeners;
  const TlsSettings& tls = security.tls;
  const auto need = [](bool is_met, std::string_view complaint) {
    if (!is_met) throw Error(ErrorCode::invalid_argument, std::string(complaint));
  };
  need(
      security.has_tls() || (tls.key.empty() && tls.authorities.empty() && tls.peer_check == PeerCheck::none),
      "TLS needs the server's certificate, in ssl.keystore.location");
  need(tls.peer_check == PeerCheck::none || !tls.authorities.empty(),
       "ssl.client.auth needs the authorities that sign for clients, in ssl.truststore.location");
  need(security.has_tls() || std::ranges::count(security.mechanisms, SaslMechanism::plain) == 0,
       "PLAIN sends passwords as they are, so it needs ssl.keystore.location");
  need(security.tells_users_apart() || config.super_users.empty(),
       "super.users needs sasl.enabled.mechanisms, ssl.client.auth or curve.key.location; without, all may "
       "do all");
}

}  // namespace

std::vector<std::string> SecurityConfig::names() {
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const SecuritySetting& setting : known) names.emplace_back(setting.name);
  return names;
}

bool SecurityConfig::is_setting(std::string_view name) {
  return std::ranges::count(known, name, &SecuritySetting::name) > 0;
}

SecurityConfig SecurityConfig::take_from(Properties& settings) {
  SecurityConfig config;
  for (const auto& [name, set] : known) {
    const auto given = settings.extract(std::string(name));
    try {
      if (given) set(config, given.mapped());
    } catch (const Error& error) {
      throw error.within(name);
    }
  }
  refuse_unknown(settings);
  check_whole(config);
  return config;
}

std::string_view SecurityConfig::protocol() const {
  if (listeners.mechanisms.empty()) return listeners.has_tls() ? "SSL" : "PLAINTEXT";
  return listeners.has_tls() ? "SASL_SSL" : "SASL_PLAINTEXT";
}

}  // namespace klog
