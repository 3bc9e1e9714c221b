#pragma once

#include <zmq.hpp>

#include "libklog/net/server/session.h"

namespace klog {

/// Tells libzmq, by its protocol ZAP, whether to admit a client of CURVE. Without one, it would admit any
/// key.
class KeyChecker {
 public:
  /// For all sockets of `zmq`, and before any of them binds.
  KeyChecker(zmq::context_t& zmq, ServerContext& context);

  /// Signals that there may be something for answer_all().
  int descriptor() const { return socket_.get(zmq::sockopt::fd); }
  void answer_all();

  /// The public key of whoever sent a message that was admitted. Empty without CURVE.
  static std::string_view key_of(zmq::message_t& message);

 private:
  ServerContext& context_;
  zmq::socket_t socket_;
};

}  // namespace klog
