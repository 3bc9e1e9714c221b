#include "libklog/net/endpoint.h"

#include "libklog/base/error.h"
#include "libklog/base/escape.h"
#include "libklog/base/text.h"

namespace klog {

Endpoint Endpoint::parse(std::string_view url) {
  constexpr size_t max_socket_path_bytes = 107;
  const auto refuse = [&](std::string_view fault) {
    fail(ErrorCode::invalid_argument, "{} {}", quote(url), fault);
  };
  std::string_view rest = url;
  if (take_prefix(rest, "ipc://")) {
    if (rest.empty() || rest.size() > max_socket_path_bytes)
      refuse("needs a socket's path of 1 to 107 bytes");
    return {Transport::zmq_ipc, std::string(rest)};
  }
  Endpoint endpoint{Transport::kafka, "", 9092};
  if (take_prefix(rest, "tcp://")) {
    endpoint = {Transport::zmq_tcp, "", 7450};
  } else if (!take_prefix(rest, "kafka://")) {
    refuse("does not begin with kafka://, tcp:// or ipc://");
  }
  if (rest.ends_with('/')) rest.remove_suffix(1);
  const bool is_bracketed = take_prefix(rest, "[");
  endpoint.host = rest.substr(0, rest.find(is_bracketed ? ']' : ':'));
  rest.remove_prefix(endpoint.host.size());
  if (endpoint.host.empty() || endpoint.host.find_first_of("/ ,;") != std::string::npos ||
      (is_bracketed && !take_prefix(rest, "]"))) {
    refuse("has no valid host");
  }
  if (rest.empty()) return endpoint;
  const auto port = take_prefix(rest, ":") ? parse_integer<uint16_t>(rest) : std::nullopt;
  if (!port) refuse("has no valid port");
  endpoint.port = *port;
  return endpoint;
}

std::string Endpoint::url() const {
  if (transport == Transport::zmq_ipc) return "ipc://" + host;
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return fmt::format("{}://{}:{}", transport == Transport::kafka ? "kafka" : "tcp",
                     is_ipv6 ? "[" + host + "]" : host, port);
}

}  // namespace klog
