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
  bool only_loopback = true;  ///< For listeners that let anybody in.
};

/// Listens on any number of endpoints, and hands each request to one handler. All of it runs on the thread
/// that calls run(). It must outlive every Exchange.
class Server {
 public:
  Server(const ServerLimits& limits, Notify log, const ServerSecurity& security = {});
  ~Server();

  /// Before run(), if it tells users apart. They must last until that returns.
  void authenticate_with(Credentials& credentials);
  /// From now on, that signal makes it read its certificates again, for new connections.
  void reload_on(int signal);

  /// Returns the endpoint with the port that it got. Without `advertised`, clients are told that one.
  Endpoint listen(const Endpoint& endpoint, const std::optional<Endpoint>& advertised);

  /// Until `interrupt` becomes readable.
  void run(RequestHandler handler, int interrupt);

 private:
  struct Loop;  ///< Keeps Asio's large headers out of other files.
  std::unique_ptr<Loop> loop_;
};

}  // namespace klog
