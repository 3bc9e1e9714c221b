#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libklog/base/byte_buffer.h"
#include "libklog/base/file_span.h"
#include "libklog/net/endpoint.h"

namespace klog {

/// Who has asked, and where.
struct Peer {
  enum class Proof { none, certificate, password, key };

  /// A user of this machine, who is to get no more than the files would give.
  struct LocalUser {
    std::optional<uid_t> uid = {};  ///< Nothing if the kernel could not tell.
  };

  std::string host;     ///< Its IP address, if it has one.
  Endpoint advertised;  ///< The address that clients of this listener are to use.
  std::string user = "ANONYMOUS";
  Proof proof = Proof::none;   ///< Of being that user.
  std::string key = {};        ///< Its public key under CURVE, and for a password SCRAM's stored key.
  bool takes_splices = false;  ///< Replies to it may come straight from files.
  /// Nothing for root and the server's own user, and where the listener does not ask.
  std::optional<LocalUser> local_user = {};
};

/// One request on its way through a server, whatever the transport. Any thread may call it. Replies leave in
/// the order of their requests. If it is dropped without an outcome, its connection is closed.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual const Peer& peer() const = 0;
  /// Valid until let_next_begin().
  virtual ByteBuffer& request() = 0;
  /// The peer has gone, so there is no need to go on waiting for it.
  virtual bool is_abandoned() const = 0;
  /// Replies that have not left yet fill the server's budget, so a large one should wait.
  virtual bool is_congested() const = 0;

  /// Without this, the connection's next request waits for this one's outcome.
  virtual void let_next_begin() = 0;

  /// The outcome. An empty reply sends nothing. Splices are only for a peer that takes them.
  virtual void reply(ByteBuffer message, std::vector<Splice> splices) = 0;
};

/// Called on the server's own thread, so it must not block.
using RequestHandler = std::function<void(std::shared_ptr<Exchange> exchange)>;

}  // namespace klog
