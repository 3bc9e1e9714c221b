#pragma once

#include <functional>
#include <zmq.hpp>

namespace klog {

/// Tells libzmq, by its protocol ZAP, whether to admit a client of CURVE. Without one, it would admit any
/// key.
class KeyChecker {
 public:
  using Admits = std::function<bool(const std::string& domain, const std::string& public_key)>;

  /// For all sockets of `zmq`, and before any of them has a peer.
  KeyChecker(zmq::context_t& zmq, Admits admits);

  /// Signals that there may be something for answer_all().
  int descriptor() const { return socket_.get(zmq::sockopt::fd); }
  void answer_all();

 private:
  Admits admits_;
  zmq::socket_t socket_;
};

}  // namespace klog
