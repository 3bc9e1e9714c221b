#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/file_span.h"
#include "libklog/base/waiting.h"
#include "libklog/net/endpoint.h"

namespace klog {

/// The client of a connection: its address, its user, and the listener that it has reached.
struct Peer {
  enum class Proof { none, certificate, password, key };

  /// A user of this machine, who is to get no more access than the files' permissions would give.
  struct LocalUser {
    std::optional<uid_t> uid = {};  ///< Nothing if the kernel could not tell.
  };

  std::string host;     ///< The client's IP address, if it has one.
  Endpoint advertised;  ///< The address that clients of this listener are to use.
  std::string user = "ANONYMOUS";
  Proof proof = Proof::none;  ///< How the client has shown that it is `user`.
  /// Under CURVE the client's public key, and for a password SCRAM's stored key.
  std::string key = {};
  bool takes_splices = false;  ///< Replies to this client may be sent straight from files.
  /// Not set for root, for the server's own user, and where the listener does not look its peers up.
  std::optional<LocalUser> local_user = {};
  Deadline connected_at = steady_now();
};

/// One request and its reply, whatever the transport. Any thread may call it. Replies leave in the order of
/// their requests. If an exchange is destroyed without a reply(), its connection is closed.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual const Peer& peer() const = 0;
  /// The request's bytes, which are valid until let_next_begin().
  virtual ByteBuffer& request() = 0;
  /// Whether the peer has gone, so that there is no need to go on waiting on its behalf.
  virtual bool is_abandoned() const = 0;
  /// Whether unsent replies fill the server's memory budget, so that a large reply should wait.
  virtual bool is_congested() const = 0;
  /// Whether the client has lately had more requests under way than now, so that it is likely to send another
  /// before it needs this one's reply.
  virtual bool expects_more() const { return false; }

  /// Lets the connection's next request begin. Without this call, that request waits for this one's reply().
  virtual void let_next_begin() = 0;

  /// Takes no further request off the connection until `until`. A request that has been read already is still
  /// served, so a client that is slowed holds none of the server's memory.
  virtual void throttle(Deadline /*until*/) {}

  /// Completes the request. An empty message sends nothing. Splices are only for a peer with
  /// Peer::takes_splices.
  virtual void reply(ByteBuffer message, std::vector<Splice> splices) = 0;
};

/// Takes each request. It is called on the server's own thread, so it must not block.
using RequestHandler = std::function<void(std::shared_ptr<Exchange> exchange)>;

}  // namespace klog
