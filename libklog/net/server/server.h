#pragma once

#include <memory>
#include <optional>

#include "libklog/base/error.h"
#include "libklog/base/units.h"
#include "libklog/net/exchange.h"
#include "libklog/net/server/server_security.h"

namespace klog {

struct ServerLimits {
  int64_t max_request_bytes = 32 * mib;
  /// For large requests on their way in, and as much again for replies on their way out.
  int64_t max_queued_bytes = 96 * mib;
  int64_t max_connections = 10'000;  ///< Of each kafka:// listener.
  Duration max_idle = std::chrono::minutes(10);
  bool only_loopback = true;     ///< For listeners that let anybody in.
  bool trusts_loopback = false;  ///< Such listeners do not ask which user of this machine connects.
};

/// Listens on any number of endpoints, and hands each request to one handler. All of it runs within step(),
/// and "the server's thread" is whichever is calling that. It must outlive every Exchange.
class Server {
 public:
  Server(const ServerLimits& limits, Notify log, const ServerSecurity& security = {});
  ~Server();

  /// Before start(), if it tells users apart. They must last until the last step().
  void authenticate_with(Credentials& credentials);
  /// From now on, that signal makes it read its certificates again, for new connections.
  void reload_on(int signal);

  /// Returns the endpoint with the port that it got. Without `advertised`, clients are told that one.
  Endpoint listen(const Endpoint& endpoint, const std::optional<Endpoint>& advertised);

  void start(RequestHandler handler);
  /// Does what is due, or with `may_wait` waits for something to be. One call at a time. Returns false once
  /// the server has stopped.
  bool step(bool may_wait);
  /// Any thread may call it.
  void stop();

 private:
  struct Loop;  ///< Keeps Asio's large headers out of other files.
  std::unique_ptr<Loop> loop_;
};

}  // namespace klog
