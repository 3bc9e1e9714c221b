#pragma once

#include <map>

#include "libklog/base/waiting.h"
#include "libklog/protocol/kafka_error.h"

namespace klog {

/// Not an answer: the request is late, and its connection is to be closed.
constexpr KafkaError delayed_request = KafkaError::network_exception;

/// Tells a delayed request of a producer whose epoch does not, as in Kafka's older protocol for transactions.
/// A client sends a request again only on a new connection. So a request is late if its producer has been
/// heard on a newer connection meanwhile. The server then closes the connection, which costs a client that
/// still uses it only a retry.
///
/// A connection is known by the time at which it was accepted. For one thread at a time.
class ConnectionOrder {
 public:
  bool is_late(int64_t producer_id, Deadline connected_at) const {
    const auto found = latest_.find(producer_id);
    return connected_at < (found == latest_.end() ? unknown_before_ : found->second);
  }

  void note(int64_t producer_id, Deadline connected_at) {
    if (latest_.size() >= max_producers && !latest_.contains(producer_id)) forget_all();
    latest_[producer_id] = connected_at;
  }

  /// From now on, all present connections count as late. A new coordinator calls it, since producers may have
  /// gone on with the last one.
  void forget_all() {
    latest_.clear();
    unknown_before_ = steady_now();
  }

 private:
  static constexpr size_t max_producers = 20'000;

  std::map<int64_t, Deadline> latest_;
  Deadline unknown_before_ = Deadline::min();
};

}  // namespace klog
