#include "libklog/broker/access/permits.h"

#include "libklog/base/escape.h"
#include "libklog/broker/access/operations.h"
#include "libklog/broker/access/rule_words.h"

namespace klog {

bool Permits::grant(AccessOperation operation, ResourceKind kind, std::string_view name) const {
  if (has(operation, kind, name)) return true;
  const std::string attempt = fmt::format("{} on the {}{}", word_for(operation), word_for(kind),
                                          kind == ResourceKind::cluster ? "" : " " + quote(name));
  if (const auto obstacle = files_ ? files_->obstacle_to(operation, kind, name) : std::nullopt) {
    log_obstacle(attempt, *obstacle);
  } else {
    log_denial(quote(peer_->user), attempt);
  }
  return false;
}

bool Permits::grant_reading(std::string_view file) const {
  const auto obstacle = files_ ? files_->obstacle_to_reading(file) : std::nullopt;
  if (obstacle) log_obstacle(fmt::format("access to {}", file), *obstacle);
  return !obstacle;
}

void Permits::log_obstacle(std::string_view attempt, std::string_view obstacle) const {
  log_denial(files_->user(), fmt::format("{}: {}; change the permissions or the user's groups, or start the "
                                         "server with --trust-loopback",
                                         attempt, obstacle));
}

void Permits::log_denial(std::string_view user, std::string_view attempt) const {
  const std::string kind = fmt::format("denied {}", user);
  (*log_)(Notice::caused_by_peer(kind, fmt::format("{} from {} {}", kind, peer_->host, attempt)));
}

int32_t Permits::operations_on(ResourceKind kind, std::string_view name) const {
  int32_t bits = 0;
  for (const AccessOperation operation : reported_operations(kind)) {
    if (has(operation, kind, name)) bits |= 1 << static_cast<int>(operation);
  }
  return bits;
}

}  // namespace klog
