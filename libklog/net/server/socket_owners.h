#pragma once

#include <sys/types.h>

#include <optional>

#include "libklog/base/descriptor.h"

namespace klog {

/// Asks the kernel which user has the other end of a connection. For one thread.
class SocketOwners {
 public:
  /// Opens its descriptor now, so that a later lack of descriptors makes nobody a stranger.
  SocketOwners();

  /// `socket` is a connected TCP or Unix socket. Nothing if no process of this machine holds its other end.
  std::optional<uid_t> of_peer(int socket);

 private:
  Descriptor netlink_;
};

}  // namespace klog
