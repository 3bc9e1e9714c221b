#pragma once

#include <atomic>
#include <cstdint>

namespace klog {

/// Counts for the whole process, since all its listeners draw on one limit of descriptors.
struct ConnectionMeter {
  std::atomic<int64_t> open = 0;           ///< Of kafka://. libzmq keeps its own to itself.
  std::atomic<int64_t> failed_logins = 0;  ///< By SASL, TLS or CURVE.
};

inline ConnectionMeter& connection_meter() {
  static ConnectionMeter meter;
  return meter;
}

}  // namespace klog
